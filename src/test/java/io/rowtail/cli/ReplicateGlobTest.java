package io.rowtail.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rowtail.agent.TestAgent;
import io.rowtail.cli.replicate.ReplicaDirectory;
import io.rowtail.testing.Application;
import io.rowtail.testing.Contents;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A directory of replicas, which here lies inside the glob's own. */
class ReplicateGlobTest {
    private static final String TOKEN = "a-token-for-the-replicas-alone";

    @TempDir
    Path folder;

    private Path data;
    private Path replicas;

    @BeforeEach
    void makeDirectories() throws IOException {
        data = Files.createDirectory(folder.resolve("data"));
        replicas = data.resolve("replicas");
        Files.createDirectory(data.resolve("eu"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void followsDatabasesAsTheyComeAndGoAndAFailureStopsOnlyItsOwn(boolean isRemote) throws Exception {
        create("a.db");
        create("spoilt.db");
        Files.writeString(data.resolve("text.db"), "This is not a database, however long it goes on. ".repeat(9));
        try (Application app = new Application();
                TestAgent agent = TestAgent.forGlob(folder.resolve("agent"), data + "/**/*.db")) {
            Object[] arguments = isRemote
                    ? throughAnAgent(agent)
                    : new Object[] {"replicate", "--glob", data + "/**/*.db", replicas};
            try (Rowtail rowtail = new Rowtail(folder, arguments)) {
                rowtail.saying("spoilt.db has caught up");
                Local.run(replicas.resolve("spoilt.db"), "DELETE FROM t");
                rowtail.saying("Something else has written");
                create("eu/later.db");
                awaitRows("eu/later.db", "eu/later.db");

                Files.move(data.resolve("eu"), folder.resolve("eu"));
                rowtail.saying("is gone");
                Files.move(folder.resolve("eu"), data.resolve("eu"));
                for (String name : List.of("a.db", "eu/later.db")) {
                    app.execute(data.resolve(name), "INSERT INTO t VALUES ('more')");
                    awaitRows(name, name, "more");
                }
                assertThat(rowtail.err().lines())
                        .filteredOn(line -> line.matches(".*Cannot follow.*text.db.*"))
                        .hasSize(1);
            }

            app.execute(data.resolve("a.db"), "DELETE FROM t WHERE v = 'more'");
            Object[] once =
                    Stream.concat(Stream.of(arguments), Stream.of("--once")).toArray();
            try (Rowtail rowtail = new Rowtail(folder, once)) {
                assertThat(rowtail.exitStatus()).isOne();
                assertThat(rowtail.err()).contains("text.db", "Something else has written");
            }
            assertThat(rows("a.db")).containsExactly("a.db");
            assertThat(replicas.resolve("replicas")).doesNotExist();
        }
        if (isRemote) {
            try (Rowtail status =
                    new Rowtail(folder, "status", data.resolve("a.db"), "--state", folder.resolve("agent"))) {
                assertThat(status.lines(2).get(1))
                        .contains("subscription copies, which feeds replica " + replicas.toRealPath() + "/a.db on ");
            }
        }
    }

    @Test
    void aMisspeltHidingMakesNoReplica() {
        create("a.db");
        try (Rowtail rowtail =
                new Rowtail(folder, "replicate", "--glob", data + "/*.db", replicas, "--hide=table.exclude.list=tt")) {
            assertThat(rowtail.exitStatus()).isOne();
            assertThat(rowtail.err()).contains("There is no table 'tt'");
        }
        assertThat(replicas).doesNotExist();
    }

    @Test
    void replicasStayInADirectoryOfTheirOwn() {
        create("eu/a.db");
        assertThatThrownBy(() -> new ReplicaDirectory(data.resolve("eu"))).hasMessageContaining("new or empty");
        for (String name : List.of("../a.db", "eu/../../a.db", data + "/a.db")) {
            assertThatThrownBy(() -> new ReplicaDirectory(replicas).place(name)).hasMessageContaining("leads out");
        }
    }

    private Object[] throughAnAgent(TestAgent agent) throws IOException {
        agent.consumersFile =
                Files.writeString(folder.resolve("consumers"), "{\"copies\": {\"token\": \"%s\"}}".formatted(TOKEN));
        Path token = Files.writeString(folder.resolve("token"), TOKEN);
        return new Object[] {
            "replicate", agent.start().url(), "--glob=**", replicas, "--token-file", token, "--subscription=copies"
        };
    }

    /** Whole, so that its first row is in any first copy. */
    private void create(String name) {
        Path draft = Local.run(
                folder.resolve("draft"),
                "PRAGMA journal_mode = WAL; CREATE TABLE t (v); INSERT INTO t VALUES ('%s')".formatted(name));
        assertThat(draft.toFile().renameTo(data.resolve(name).toFile())).isTrue();
    }

    private void awaitRows(String name, String... expected) {
        await().until(() -> Files.exists(replicas.resolve(name)) && rows(name).equals(List.of(expected)));
    }

    private List<String> rows(String name) throws SQLException {
        try (Connection replica = Local.connect(replicas.resolve(name))) {
            return Contents.strings(replica, "SELECT v FROM t ORDER BY rowid");
        }
    }
}
