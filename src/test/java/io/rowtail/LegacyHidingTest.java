package io.rowtail;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rowtail.agent.TestAgent;
import io.rowtail.connect.TaskDriver;
import io.rowtail.testing.Application;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Struct;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stores of 0.2.0 keep hiding all that they hid, and sending all that they sent. See the README beside the files. */
class LegacyHidingTest {
    private static final Path FILES = Path.of("src/test/resources/hiding-0.2.0");
    private static final String[] HIDING = {
        "column.exclude.list=users.ssn",
        "column.mask.with.3.chars=users.email",
        "table.exclude.list=tokens",
        "copy.allow.list=users.kept"
    };
    private static final List<String> SENT = List.of(
            "app.posts Struct{id=1,title=first}",
            "app.saved Struct{id=1,nick=ann}",
            "app.users Struct{id=1,nick=ann,mail=***,bio=hello}",
            "app.users Struct{id=2,nick=bob,mail=***,bio=hello,kept=allowed-219-09-9999}");

    @AutoClose
    private final Application application = new Application();

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"wal", "three-phase"})
    void aConnectorSendsWhatItSent(String mode) throws IOException {
        Path files = copyAndMigrate(mode);
        try (TaskDriver driver =
                VersionOneFilesTest.resume(files, with(HIDING, "capture.mode=" + mode, "snapshot.request.id=2"))) {
            assertThat(snapshot(driver)).isEqualTo(SENT);
        }
    }

    @Test
    void anAgentSendsANewSubscriptionNoMoreThanItSentTheOld() throws IOException {
        Path files = copyAndMigrate("agent");
        try (TestAgent agent = TestAgent.of(files.resolve("state"), files.resolve("app.db"))) {
            agent.hidden = TaskDriver.parse(HIDING);
            String[] remote = {"database.url=" + agent.start().url(), "database.token=" + TestAgent.TOKEN};
            try (TaskDriver driver = new TaskDriver().with(with(remote, "name=new", "include.schema.changes=false"))) {
                assertThat(snapshot(driver.start())).isEqualTo(SENT);
            }
            try (TaskDriver driver = VersionOneFilesTest.resume(files, with(remote, "snapshot.request.id=2"))) {
                assertThat(snapshot(driver)).isEqualTo(SENT);
            }
        }
    }

    @Test
    void aReplicaKeepsItsColumnsAndGetsOneThatIsAllowedLater() throws IOException {
        Path files = copyAndMigrate("replica");
        Path replica = files.resolve("replica.db");
        String rows = "SELECT * FROM users, saved, posts WHERE users.id = 1";

        replicate(files, HIDING);
        assertThat(application.query(replica, rows)).containsExactly("1|ann|***|hello|null|1|ann|1|first");
        assertThat(VersionOneFilesTest.run("status", files.resolve("app.db")))
                .anyMatch(line -> line.contains("withholds users.late from replica")
                        && line.endsWith("'copy.allow.list=users.kept,users.late'"));

        replicate(files, with(HIDING, "copy.allow.list=users.late,old_tokens"));
        assertThat(application.query(replica, "SELECT users.id, late, token FROM users, old_tokens WHERE users.id = 1"))
                .containsExactly("1|SECRET-078-05-1120!|SECRET-token-1234567");
    }

    /** A column that is added between the two releases was never sent. */
    private Path copyAndMigrate(String folder) throws IOException {
        Path files = VersionOneFilesTest.copy(FILES, folder, directory);
        application.execute(
                files.resolve("app.db"), "ALTER TABLE users ADD late; UPDATE users SET late = tax_id || '!'");
        return files;
    }

    /** The rows of the next snapshot, up to those of {@code z}, which is the last table. */
    private static List<String> snapshot(TaskDriver driver) {
        List<String> rows = new ArrayList<>();
        await().pollInSameThread().until(() -> {
            driver.store(driver.poll()).forEach(record -> {
                Struct value = (Struct) record.value();
                assertThat(value.toString()).doesNotContain("SECRET");
                if (value.get("op").equals("r")) {
                    rows.add(record.topic() + " " + value.get("after"));
                }
            });
            return rows.removeIf(row -> row.startsWith("app.z"));
        });
        return rows;
    }

    private static void replicate(Path files, String[] settings) {
        VersionOneFilesTest.run(Stream.concat(
                        Stream.of("replicate", "--once", files.resolve("app.db"), files.resolve("replica.db")),
                        Stream.of(settings).map(setting -> "--hide=" + setting))
                .toArray());
    }

    private static String[] with(String[] settings, String... more) {
        return Stream.concat(Stream.of(settings), Stream.of(more)).toArray(String[]::new);
    }
}
