package io.rowtail.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.live.GatedSink;
import io.rowtail.testing.Application;
import io.rowtail.testing.Contents;
import io.rowtail.testing.Local;
import io.rowtail.testing.RandomWork;
import io.rowtail.testing.Writer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Databases that are not in WAL mode. {@code -Dseed=N} runs other workloads. */
class JournalModesTest extends CaptureFixture {
    private static final long SEED = Long.getLong("seed", 1);
    private static final String SPILL = "PRAGMA cache_size = 5; BEGIN; UPDATE t SET v = 'uncommitted';"
            + "INSERT INTO t(v) SELECT 'uncommitted' || hex(randomblob(2000)) FROM " + Local.series(50);

    @ParameterizedTest
    @ValueSource(strings = {"DELETE", "TRUNCATE", "PERSIST", "MEMORY", "OFF"})
    void randomWorkIsExactThroughRestarts(String mode) throws InterruptedException {
        sql("PRAGMA page_size = 1024; PRAGMA auto_vacuum = " + SEED % 2 + ";" + RandomWork.SCHEMA);
        app.disconnect(database);
        List<Event> events = new ArrayList<>();
        try (Writer writer = new Writer(database, mode, 90, SEED)) {
            for (boolean last = false; !last; ) {
                last = !writer.isRunning();
                try (Follower follower = follow(withSnapshot())) {
                    for (int polls = 0; polls < 40 && writer.isRunning(); polls++) {
                        events.addAll(follower.capture.poll(200, Duration.ofMillis(30)));
                    }
                    if (last) {
                        events.addAll(drain(follower));
                    } else if (!events.isEmpty()) {
                        follower.capture.acknowledge(Follower.last(events).position());
                    }
                }
            }
            writer.awaitSuccess();
        }
        Contents mirror = new Contents();
        events.forEach(event -> mirror.apply(Follower.change(event)));
        mirror.assertMirrors(Contents.select(database));
        assertCommitsAreSingle(events);
    }

    /** A commit moves the clock by one tick, so one that moves it further has been merged. */
    private static void assertCommitsAreSingle(List<Event> events) {
        assertThat(events)
                .filteredOn(event -> event.transaction().kind() == Transaction.Kind.COMMIT && isTick(event))
                .allMatch(event -> ticks(Follower.change(event).after())
                        == ticks(Follower.change(event).before()) + 1);
    }

    /** The copier is held up while a few transactions pass, so their pages have to come from one another's journals. */
    @ParameterizedTest
    @ValueSource(strings = {"PRAGMA page_size = 512; PRAGMA auto_vacuum = FULL", "PRAGMA secure_delete = OFF"})
    void underDeleteEachCommitIsExactAlthoughLaterOnesHaveOverwrittenIt(String layout)
            throws IOException, SQLException {
        Path other = app.create(folder.resolve("other.db"), TABLE);
        app.query(other, "PRAGMA wal_checkpoint(TRUNCATE)");
        Local.run(database, layout + ";" + RandomWork.SCHEMA);
        Contents mirror = new Contents();
        int singles = 0;
        try (Follower follower = follow(withSnapshot());
                Connection db = Local.connect(database)) {
            follower.transaction().forEach(event -> mirror.apply(Follower.change(event)));
            Local.execute(db, "PRAGMA cache_size = 8; PRAGMA secure_delete = OFF; PRAGMA synchronous = " + SEED % 2);
            RandomWork work = new RandomWork(db, SEED);
            for (long delivered = 0, round = 0; round < 20; round++) {
                Map<Long, Contents> versions = new HashMap<>();
                long newest = delivered;
                try (GatedSink obstacle = new GatedSink(other)) {
                    app.execute(other, "UPDATE t SET v = random()");
                    Follower.waitFor(obstacle::isStuck);
                    for (int step = 0; step <= round % 4; step++) {
                        awaitEmptyJournal();
                        work.step();
                        newest = Long.parseLong(
                                Contents.strings(db, "SELECT ticks FROM clock").get(0));
                        versions.putIfAbsent(newest, Contents.select(database));
                    }
                }
                while (delivered < newest) {
                    List<Event> events = follower.transaction();
                    events.forEach(event -> mirror.apply(Follower.change(event)));
                    for (Event event :
                            events.stream().filter(JournalModesTest::isTick).toList()) {
                        delivered = ticks(Follower.change(event).after());
                        if (event.transaction().kind() == Transaction.Kind.COMMIT) {
                            mirror.assertMirrors(versions.get(delivered));
                            singles++;
                        }
                    }
                }
            }
        }
        assertThat(singles).isGreaterThan(25);
    }

    @ParameterizedTest
    @ValueSource(strings = {"DELETE", "TRUNCATE", "PERSIST", "MEMORY", "OFF"})
    void aSpilledTransactionIsNotSeenUntilItCommits(String mode) {
        sql("PRAGMA journal_mode = " + mode + ";" + TABLE + SPILL);
        try (Follower follower = new Follower(database, withSnapshot())) {
            boolean hasJournal = !List.of("MEMORY", "OFF").contains(mode);
            if (hasJournal) {
                assertThat(follower.describe()).isEqualTo("SNAPSHOT t >1,a; t >2,b");
            } else {
                assertThat(follower.in(Status.State.WAITING).capture.status().problem())
                        .contains("locked it exclusively");
            }
            sql("DELETE FROM t WHERE id > 1; UPDATE t SET v = 'c'; COMMIT");
            assertThat(follower.describe()).endsWith(hasJournal ? " t 2,b>; t 1,a>1,c" : "SNAPSHOT t >1,c");
        }
    }

    @ParameterizedTest
    @CsvSource({"DELETE, true", "TRUNCATE, true", "PERSIST, true", "DELETE, false", "MEMORY, false"})
    void aTransactionThatDiesOrRollsBackLeavesNoEvent(String mode, boolean killed) {
        sql(TABLE);
        try (Follower follower = follow(stored());
                Application doomed = killed ? new Application() : null) {
            if (killed) {
                doomed.execute(database, "PRAGMA journal_mode = " + mode + ";" + SPILL);
                doomed.close();
                try (Follower latecomer = follow(new CaptureOptions().snapshot(CaptureOptions.Snapshot.INITIAL))) {
                    assertThat(latecomer.describe()).isEqualTo("SNAPSHOT t >1,a; t >2,b");
                }
                assertThat(side("-journal"))
                        .as("left for the application to recover")
                        .isNotEmptyFile();
            } else {
                sql("PRAGMA journal_mode = " + mode + ";" + SPILL);
                sql("ROLLBACK");
            }
            sql("DELETE FROM t WHERE id = 1");
            assertThat(follower.describe()).endsWith(" t 1,a>").doesNotContain(";");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"DELETE", "TRUNCATE", "PERSIST", "MEMORY", "OFF"})
    void aCommitOnItsOwnIsNoCatchUpAndItsPositionHasTheChangeCounter(String mode) throws IOException {
        sql("PRAGMA synchronous = OFF; PRAGMA journal_mode = " + mode + ";" + TABLE);
        try (Follower follower = follow(stored())) {
            sql("DELETE FROM t WHERE id = 1");
            List<Event> events = follower.transaction();
            assertThat(Follower.describe(events)).isEqualTo("COMMIT t 1,a>");
            Transaction commit = events.get(0).transaction();
            assertThat(List.of(commit.salt1(), commit.salt2(), commit.frame()))
                    .containsExactly(0L, (long) Files.readAllBytes(database)[27], 0L);
        }
        app.disconnect(database);
        assertThat(Files.exists(side("-journal"))).isEqualTo(mode.equals("TRUNCATE") || mode.equals("PERSIST"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theModeCanChangeBackAndForthWithNoNewSnapshot(boolean whileStopped) {
        app.create(database, TABLE);
        Follower follower = follow(withSnapshot());
        follower.capture.acknowledge(Follower.last(follower.transaction()).position());
        int id = 2;
        for (String mode : List.of("DELETE", "PERSIST", "WAL", "MEMORY")) {
            if (whileStopped) {
                follower.close();
            }
            sql("PRAGMA journal_mode = %s; INSERT INTO t VALUES (%d, 'new')".formatted(mode, ++id));
            follower = whileStopped ? follow(withSnapshot()) : follower;
            List<Event> events = follower.transaction();
            assertThat(Follower.describe(events)).matches("(COMMIT|CATCH_UP) t >%d,new".formatted(id));
            follower.capture.acknowledge(Follower.last(events).position());
        }
        follower.close();
    }

    @ParameterizedTest
    @CsvSource({
        "'', PRAGMA locking_mode = EXCLUSIVE, CATCH_UP, ROLLBACK_REUSED",
        "?vfs=unix-excl, SELECT 1, COMMIT, ROLLBACK_EXCLUSIVE",
        "?vfs=unix-dotfile, SELECT 1, (COMMIT|CATCH_UP), ROLLBACK"
    })
    void anApplicationThatLocksDifferentlyIsFollowedWhileItIsOpen(
            String options, String setting, String kind, WriteMode shown) {
        Local.run(database, TABLE);
        Path uri = Path.of("file:" + database + options);
        try (Follower follower = follow(stored())) {
            app.execute(uri, "PRAGMA busy_timeout = 0;" + setting + "; DELETE FROM t WHERE id = 1");
            assertThat(follower.describe()).endsWith(" t 1,a>");
            app.execute(uri, "UPDATE t SET v = 'c'");
            // No empty journal is laid out beside a dot file, so a busy host can miss one.
            assertThat(follower.describe()).matches(kind + " t 2,b>2,c");
            assertThat(Databases.writeMode(database)).isEqualTo(shown);
        } finally {
            app.disconnect(uri);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"VISITING", "STEADY"})
    void aFirstCopyOfALargeDatabaseEndsBesideASteadyWriter(Writer.Mode manner) {
        sql(Writer.LOG + "; CREATE TABLE ballast AS SELECT zeroblob(1 << 20) FROM " + Local.series(30));
        app.disconnect(database);
        try (Writer writer = new Writer(database, manner, 1_000_000).awaitFirstCommit();
                Follower follower =
                        follow(withSnapshot().tables(table -> table.name().equals("log")))) {
            List<Event> events = follower.until(event -> event.transaction().kind() == Transaction.Kind.COMMIT);
            assertThat(Follower.change(Follower.last(events)).after().rowid()).hasValue(events.size());
            assertThat(writer.isRunning()).isTrue();
        }
    }

    @Test
    void aBackupThatIsCopiedOverItIsCaughtUp() throws IOException {
        byte[] backup = Files.readAllBytes(Local.run(database, TABLE));
        try (Follower follower = follow(stored())) {
            sql("DELETE FROM t");
            follower.transaction();
            app.disconnect(database);
            Files.write(database, backup);
            assertThat(follower.describe()).isEqualTo("CATCH_UP t >1,a; t >2,b");
        }
    }

    @Test
    void anEmptyFileIsWaitedFor() throws IOException {
        Files.createFile(database);
        try (Follower follower = new Follower(database, withSnapshot()).in(Status.State.WAITING)) {
            sql("BEGIN;" + TABLE + "COMMIT");
            assertThat(follower.describe()).isEqualTo("SNAPSHOT t >1,a; t >2,b");
        }
    }

    private void awaitEmptyJournal() {
        Follower.waitFor(() -> side("-journal").toFile().exists());
    }

    private List<Event> drain(Follower follower) {
        sql("CREATE TABLE the_end AS SELECT 1 AS one");
        List<Event> events = new ArrayList<>();
        while (events.stream().noneMatch(event -> event.change().table().name().equals("the_end"))) {
            events.addAll(follower.transaction());
        }
        return events;
    }

    private static boolean isTick(Event event) {
        return event.change().table().name().equals("clock");
    }

    private static long ticks(Row clock) {
        return ((Value.Int) clock.get("ticks")).value();
    }
}
