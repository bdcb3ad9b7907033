package io.rowtail.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rowtail.rig.Server;
import io.rowtail.store.StoreSummary;
import io.rowtail.testing.Contents;
import io.rowtail.testing.Local;
import io.rowtail.testing.RandomWork;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplicateCommandTest {
    private static final int ROUNDS = 2;
    private static final int STEPS = 50;

    /** What a reader sees at one moment. */
    private record View(Contents rows, List<String> schema) {
        static View of(Connection db) throws SQLException {
            Local.execute(db, "BEGIN");
            Contents rows = Contents.select(db);
            rows.rows().keySet().removeIf(key -> key.table().startsWith("_rowtail"));
            List<String> schema = Contents.strings(
                    db,
                    "SELECT sql FROM sqlite_schema WHERE name NOT GLOB '_rowtail*' AND name NOT GLOB 'sqlite_*' ORDER BY 1");
            Local.execute(db, "COMMIT");
            return new View(rows, schema);
        }
    }

    @TempDir
    Path folder;

    @Test
    void readersSeeOnlyStatesOfTheSourceThroughMigrationsAndKills() throws SQLException {
        Path db = Local.run(folder.resolve("app.db"), "PRAGMA journal_mode = WAL;" + RandomWork.SCHEMA);
        replicateRandomWork(db, 17, db);
    }

    @Test
    void theSameHoldsThroughAnAgent() throws IOException, SQLException {
        Path db = Local.run(folder.resolve("app.db"), "PRAGMA journal_mode = WAL;" + RandomWork.SCHEMA);
        String url = "http://127.0.0.1:" + Server.freePort();
        try (Rowtail agent = serve(db, url)) {
            replicateRandomWork(db, 18, url, "--token-file", folder.resolve("token"));
            assertThat(agent.err()).doesNotContain("Exception");
        }
    }

    @Test
    void commandsOutlastAnAgentsRestartButAReplicaNotAChangeOfItsHiding() throws IOException, SQLException {
        Path db = Local.run(
                folder.resolve("app.db"),
                "PRAGMA journal_mode = WAL; CREATE TABLE \"t.1\"(v, secret); CREATE TABLE tx1(v)");
        String url = "http://127.0.0.1:" + Server.freePort();
        Path copy = folder.resolve("replica.db");
        Path token = folder.resolve("token");
        try (Rowtail first = serve(db, url);
                Rowtail replicate = new Rowtail(folder, "replicate", url, copy, "--token-file", token);
                Rowtail watch = new Rowtail(
                        folder, "watch", url, "--token-file", token, "--subscription", "s", "--table", "t.1")) {
            replicate.saying("has caught up");
            watch.following(1);
            Local.run(db, "INSERT INTO tx1 VALUES (0); INSERT INTO \"t.1\" VALUES (1, 1)");
            watch.lines(1);
            first.close();
            Local.run(db, "INSERT INTO \"t.1\" VALUES (2, 2)");
            try (Rowtail second = serve(db, url);
                    Connection reader = Local.connect(copy)) {
                assertThat(watch.lines(2))
                        .map(line -> line.replaceFirst(".*?  ", ""))
                        .containsExactly("t.1 INSERT rowid=1  v=1, secret=1", "t.1 INSERT rowid=2  v=2, secret=2");
                await().until(() ->
                        Contents.strings(reader, "SELECT v FROM \"t.1\"").size() == 2);
                second.terminate();
            }
            try (Rowtail third = serve(db, url, "--hide", "column.exclude.list=.*secret")) {
                replicate.saying("The agent now hides other data");
                third.terminate();
            }
        }
    }

    private Rowtail serve(Path db, String url, Object... options) throws IOException {
        Path token = Files.writeString(folder.resolve("token"), "a-token-for-this-test-alone\n");
        Files.setPosixFilePermissions(token, PosixFilePermissions.fromString("rw-------"));
        Object[] serve = {
            "serve",
            db,
            "--state",
            folder.resolve("agent"),
            "--token-file",
            token,
            "--listen",
            url.replace("http://", "")
        };
        Rowtail agent = new Rowtail(
                folder, Stream.of(serve, options).flatMap(Stream::of).toArray());
        agent.saying("serving at");
        return agent;
    }

    private void replicateRandomWork(Path db, long seed, Object... source) throws SQLException {
        Path copy = folder.resolve("replica.db");
        Object[] replicate = Stream.of(new Object[] {"replicate"}, source, new Object[] {copy})
                .flatMap(Stream::of)
                .toArray();
        try (Connection writer = Local.connect(db)) {
            RandomWork work = new RandomWork(writer, seed);
            Set<View> states = new HashSet<>(Set.of(View.of(writer)));
            for (int round = 0; round < ROUNDS; round++) {
                try (Rowtail rowtail = new Rowtail(folder, replicate)) {
                    rowtail.saying("has caught up");
                    try (Connection reader = Local.connect(copy)) {
                        for (int i = 0; i < STEPS; i++) {
                            work.step();
                            states.add(View.of(writer));
                            assertThat(states.contains(View.of(reader)))
                                    .as("a state of the source")
                                    .isTrue();
                        }
                    }
                    // Whether the log outlasts a kill depends on how far the killed process had come.
                    assertThat(rowtail.err().lines())
                            .filteredOn(line -> !line.contains("because Rowtail was not running"))
                            .hasSize(1);
                }
                work.step();
                states.add(View.of(writer));
            }
            assertThat(run(Stream.concat(Stream.of(replicate), Stream.of("--once"))
                            .toArray()))
                    .isZero();
            try (Connection reader = Local.connect(copy)) {
                assertThat(View.of(reader).equals(View.of(writer)))
                        .as("the last state")
                        .isTrue();
                assertThat(Contents.strings(reader, "PRAGMA integrity_check")).containsExactly("ok");
            }
        }
        assertThat(run("diff", db, copy, "--exit-code")).isZero();
    }

    @Test
    void aTransactionLargerThanTheHeapIsApplied() throws SQLException {
        Path db = Local.run(folder.resolve("app.db"), "PRAGMA journal_mode = WAL; CREATE TABLE t(v)");
        Path copy = folder.resolve("replica.db");
        assertThat(run("replicate", db, copy, "--once")).isZero();
        Local.run(db, "INSERT INTO t SELECT zeroblob(20000) FROM " + Local.series(4000));
        try (Rowtail rowtail =
                        new Rowtail(folder, List.of("-Xmx48m"), builder -> builder, "replicate", db, copy, "--once");
                Connection reader = Local.connect(copy)) {
            assertThat(rowtail.exitStatus()).as(rowtail.err()).isZero();
            assertThat(Contents.strings(reader, "SELECT sum(length(v)) FROM t")).containsExactly("80000000");
        }
    }

    @Test
    void catchingUpOnceLeavesNoJournalToPileUp() {
        Path db = Local.run(folder.resolve("app.db"), "CREATE TABLE t AS SELECT randomblob(2e6) AS v");
        Path copy = folder.resolve("replica.db");
        Path state = folder.resolve("state");
        catchUp(List.of(db, "--state", state), copy);
        for (int run = 0; run < 2; run++) {
            Local.run(db, "UPDATE t SET v = randomblob(2e6)");
            catchUp(List.of(db, "--state", state), copy);
        }
        assertThat(StoreSummary.read(state).get(0).bytes()).isLessThan(3_000_000);
        assertThat(run("diff", db, copy, "--exit-code")).isZero();
    }

    @Test
    void aReplicaAndAnotherReaderNeverShareAStore() {
        Path db = Local.run(folder.resolve("app.db"), "CREATE TABLE t(v)");
        Path state = folder.resolve("state");
        assertThat(run("replicate", db, folder.resolve("a.db"), "--once", "--state", state))
                .isZero();
        for (Object[] other : List.of(
                new Object[] {"replicate", db, folder.resolve("b.db"), "--state", state},
                new Object[] {"watch", db, "--state", state})) {
            try (Rowtail rowtail = new Rowtail(folder, other)) {
                assertThat(rowtail.exitStatus()).isOne();
                assertThat(rowtail.err()).contains("belongs to replica " + folder.resolve("a.db"));
            }
        }
    }

    @Test
    void aNewReplicaLeavesTheStoreOfOneThatWasMovedFromItsPath() throws IOException {
        Path db = Local.run(folder.resolve("app.db"), "CREATE TABLE t(v)");
        String url = "http://127.0.0.1:" + Server.freePort();
        try (Rowtail agent = serve(db, url)) {
            for (List<Object> source :
                    List.of(List.<Object>of(db), List.<Object>of(url, "--token-file=" + folder.resolve("token")))) {
                Path first = Files.createTempDirectory(folder, "").resolve("replica.db");
                Path moved = first.resolveSibling("moved.db");
                catchUp(source, first);
                Files.move(first, moved);
                catchUp(source, moved);
                catchUp(source, first);
                catchUp(source, moved);
            }
            agent.terminate();
        }
    }

    private void catchUp(List<Object> source, Path replica) {
        assertThat(run(Stream.of(List.of("replicate", "--once"), source, List.of(replica))
                        .flatMap(List::stream)
                        .toArray()))
                .isZero();
    }

    private int run(Object... arguments) {
        try (Rowtail rowtail = new Rowtail(folder, arguments)) {
            int status = rowtail.exitStatus();
            assertThat(rowtail.lines()).isEmpty();
            return status;
        }
    }
}
