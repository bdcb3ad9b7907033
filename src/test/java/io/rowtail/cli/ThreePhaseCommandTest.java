package io.rowtail.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.cli.command.ThreePhaseCommand;
import io.rowtail.testing.Application;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class ThreePhaseCommandTest {
    @Test
    void thePrintedStatementsFeedAReplica(@TempDir Path folder) {
        Path replica = folder.resolve("replica.db");
        Path changesets = folder.resolve("changesets");
        Path file = changesets.resolve("0000000002.changeset");
        try (Application application = new Application()) {
            Path source = application.create(
                    folder.resolve("app.db"),
                    "CREATE TABLE docs(id INTEGER PRIMARY KEY, body); INSERT INTO docs VALUES (1, 'a'), (2, 'b')");
            String[] statements = run("setup", source, "docs").split("\n\n", -1);
            assertThat(run("checkpoint", source, replica)).isEqualTo(replica + " is at number 1\n");
            assertThat(run("changeset", source, changesets)).isEqualTo("nothing has changed\n");

            application.execute(source, statements[0].replace("?", "3") + statements[1].replace("?", "1"));

            assertThat(run("changeset", source, changesets)).isEqualTo("wrote " + file + "\n");
            assertThat(run("apply", replica, changesets)).isEqualTo("applied %s\n%s is at number 2\n", file, replica);
            assertThat(application.query(replica, statements[3])).containsExactly("2|b", "3|3");
        }
    }

    private static String run(Object... arguments) {
        StringWriter out = new StringWriter();
        int status = new CommandLine(new ThreePhaseCommand())
                .setOut(new PrintWriter(out))
                .execute(Stream.of(arguments).map(Object::toString).toArray(String[]::new));
        assertThat(status).isZero();
        return out.toString();
    }
}
