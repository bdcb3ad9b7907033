package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rowtail.rig.Connector;
import io.rowtail.rig.Postgres;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the numbered steps of docs/walkthrough.md as they are printed. The rig stands in for the reader's servers. */
class WalkthroughIT {
    /** A block of commands, and the block of output that may follow it. */
    private static final Pattern STEP = Pattern.compile("```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", Pattern.DOTALL);

    @Test
    void eachStepPrintsWhatThePageShows(@TempDir Path directory) throws IOException {
        assumeTrue(Postgres.isInstalled(), Postgres.MISSING);
        Stream.of("sqlite3", "psql", "jq", "curl")
                .forEach(program -> assumeTrue(Server.installed(program).isPresent(), program + " is not installed"));
        String page = Files.readString(Project.ROOT.resolve("docs/walkthrough.md"));
        List<MatchResult> steps =
                STEP.matcher(page.substring(page.indexOf("\n## 1."))).results().toList();
        assertThat(steps.stream().filter(step -> step.group(2) != null))
                .isNotEmpty()
                .hasSize(page.split("```text\n", -1).length - 1);

        Rig rig = Rig.shared();
        try (Postgres postgres = rig.startPostgres()) {
            List<String> shell = shell(rig, postgres);
            try (Connector source = rig.worker().connector("shop-source");
                    Connector sink = rig.worker().connector("shop-sink")) {
                for (MatchResult step : steps) {
                    run(directory, shell, step);
                }
            }
        }
    }

    private static void run(Path directory, List<String> shell, MatchResult step) throws IOException {
        String commands = step.group(1);
        String shown = step.group(2);
        List<String> command = new ArrayList<>(shell);
        command.add(commands);
        if (commands.startsWith("psql -Atc 'SELECT")) {
            // The page tells the reader to repeat a query until the rows have arrived.
            await(commands)
                    .atMost(Rig.PATIENCE)
                    .pollInterval(Duration.ofMillis(300))
                    .ignoreException(IOException.class)
                    .untilAsserted(
                            () -> assertThat(Server.run(directory, command)).isEqualTo(shown));
        } else if (shown == null) {
            Server.run(directory, command);
        } else {
            assertThat(Server.run(directory, command)).as(commands).isEqualTo(shown);
        }
    }

    /** A shell that stops at the first failure, with the variables of "Before you start". */
    private static List<String> shell(Rig rig, Postgres postgres) throws IOException {
        return List.of(
                "env",
                "PATH=" + Project.ROOT.resolve("bin") + ":" + System.getenv("PATH"),
                "JAVA_HOME=" + System.getProperty("java.home"),
                "no_proxy=" + Server.HOST,
                "KAFKA=" + rig.broker().address(),
                "CONNECT=" + rig.worker().url(),
                "PGHOST=" + Server.HOST,
                "PGPORT=" + postgres.port(),
                "PGDATABASE=postgres",
                "PGUSER=" + Postgres.USER,
                "PGPASSWORD=" + postgres.password(),
                "bash",
                "-euo",
                "pipefail",
                "-c");
    }
}
