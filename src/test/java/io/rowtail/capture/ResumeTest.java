package io.rowtail.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.RowtailException;
import io.rowtail.schema.Table;
import io.rowtail.store.Position;
import io.rowtail.store.StoreLostException;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResumeTest extends CaptureFixture {
    private static final String SNAPSHOT = "SNAPSHOT t >1,a; t >2,b";

    @BeforeEach
    void create() {
        app.create(database, TABLE);
    }

    private Position snapshotted() {
        try (Follower follower = follow(withSnapshot())) {
            Position end = Follower.last(follower.transaction()).position();
            follower.capture.acknowledge(end);
            return end;
        }
    }

    @Test
    void whereTheLogContinuesCommitsArriveSingly() {
        snapshotted();
        sql("UPDATE t SET v = 'x' WHERE id = 1; DELETE FROM t WHERE id = 1");
        try (Follower follower = follow(withSnapshot())) {
            assertThat(follower.describe()).isEqualTo("COMMIT t 1,a>1,x");
            assertThat(follower.describe()).isEqualTo("COMMIT t 1,x>");
        }
    }

    @Test
    void aPlainRestartFindsNothingAmiss() {
        snapshotted();
        try (Follower follower = follow(stored().snapshot(CaptureOptions.Snapshot.ALWAYS))) {
            assertThat(follower.describe()).isEqualTo(SNAPSHOT);
            assertThat(follower.warnings).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PRAGMA wal_checkpoint(RESTART); PRAGMA user_version = 1",
                "PRAGMA wal_checkpoint(RESTART); PRAGMA user_version = 1; PRAGMA wal_checkpoint(TRUNCATE)",
                "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)",
                "PRAGMA journal_mode = DELETE; PRAGMA page_size = 512; VACUUM; PRAGMA journal_mode = WAL",
                "CREATE TABLE u(id INT PRIMARY KEY, v); INSERT INTO u SELECT * FROM t; DROP TABLE t; ALTER TABLE u RENAME TO t"
            })
    void afterTheLogIsGoneTheNetChangesArriveAsACatchUp(String meanwhile) {
        snapshotted();
        sql("UPDATE t SET v = 'x'; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (3, 'c');" + meanwhile);
        app.disconnect(database);
        try (Follower follower = follow(withSnapshot())) {
            assertThat(follower.describe()).isEqualTo("CATCH_UP t 2,b>; t 1,a>1,x; t >3,c");
            sql("DELETE FROM t WHERE id = 3");
            assertThat(follower.describe()).isEqualTo("COMMIT t 3,c>");
            assertThat(follower.catchUps).isOne();
        }
    }

    @Test
    void everyPositionResumesWithExactlyTheEventsAfterIt() {
        sql("CREATE TABLE u(k TEXT PRIMARY KEY) WITHOUT ROWID; INSERT INTO u VALUES ('p'), ('q')");
        List<Event> all;
        try (Follower follower = follow(withSnapshot().resumeFrom(null))) {
            sql(
                    "BEGIN; DELETE FROM t WHERE id = 1; UPDATE t SET v = 'x'; UPDATE u SET k = k || k; COMMIT; DELETE FROM t");
            all = follower.take(11);
        }
        assertThat(all.get(9).totals()).containsExactly(new Event.Total("t", 2), new Event.Total("u", 4));
        for (int i = 0; i < all.size(); i++) {
            for (Position from :
                    List.of(all.get(i).start(), all.get(Math.max(0, i - 1)).position())) {
                int first = i == 0 && from.equals(all.get(0).position()) ? 1 : i;
                try (Follower follower = new Follower(database, withSnapshot().resumeFrom(from))) {
                    assertThat(follower.take(all.size() - first)).isEqualTo(all.subList(first, all.size()));
                }
            }
        }
    }

    @Test
    void withoutASnapshotOrAnyPositionDowntimeLosesNothing() {
        follow(stored().resumeFrom(null)).close();
        sql("DELETE FROM t WHERE id = 1");
        app.disconnect(database);
        try (Follower follower = follow(stored().resumeFrom(null))) {
            assertThat(follower.describe()).isEqualTo("CATCH_UP t 1,a>");
        }
    }

    @Test
    void aResetPositionStartsAfresh() {
        Position old = snapshotted();
        try (Follower follower = follow(withSnapshot().resumeFrom(null))) {
            List<Event> events = follower.transaction();
            assertThat(Follower.describe(events)).isEqualTo(SNAPSHOT);
            assertThat(events.get(0).position().store()).isNotEqualTo(old.store());
        }
        assertLost(old, "is not the one that the position came from");
    }

    @Test
    void aMissingStoreIsAnErrorUnlessTheCallerStartsAfresh() throws IOException {
        Position position = snapshotted();
        Files.move(store, folder.resolve("elsewhere"));
        assertLost(position, "is missing");
        try (Follower follower = follow(withSnapshot().resumeFrom(position).startAfresh())) {
            assertThat(follower.describe()).isEqualTo(SNAPSHOT);
        }
    }

    @Test
    void aPositionThatTheStoreNeverGaveIsRefused() {
        Position p = snapshotted();
        assertLost(new Position(p.store(), p.salt1(), p.salt2(), p.frame(), 99, 1, 0), "is older than the position");
        assertLost(new Position(p.store(), p.salt1(), p.salt2(), p.frame(), 0, 1, 0), "no longer holds");
        assertLost(new Position(p.store(), 7, p.salt2(), p.frame(), p.transaction(), 1, 0), "another transaction");
    }

    @Test
    void anotherDatabasesStoreIsNeverUsedOrWiped() {
        snapshotted();
        Path other = Local.run(folder.resolve("other.db"), "PRAGMA journal_mode = WAL;" + TABLE);
        assertThatThrownBy(() -> Capture.open(other, withSnapshot().startAfresh()))
                .isInstanceOf(RowtailException.class)
                .hasMessageContaining("belongs to " + database);
    }

    @Test
    void aTableAdmittedInMidTransactionIsSnapshottedAndNothingIsSkipped() {
        sql("CREATE TABLE a(v); INSERT INTO a VALUES ('old')");
        Position middle;
        try (Follower follower = follow(withSnapshot().tables(named("t")))) {
            sql("BEGIN; INSERT INTO a VALUES ('new'); CREATE TABLE b AS SELECT 'b'; DELETE FROM t; COMMIT");
            middle = follower.take(3).get(2).position();
        }
        for (int run = 0; run < 2; run++) {
            try (Follower follower = follow(withSnapshot().resumeFrom(middle))) {
                assertThat(follower.describe()).isEqualTo("COMMIT t 2,b>");
                assertThat(follower.describe()).isEqualTo("SNAPSHOT a >old; a >new; b >b");
            }
        }
    }

    @Test
    void aTableThatIsCreatedIsNotSnapshottedButOneThatComesBackIs() {
        snapshotted();
        try (Follower follower = follow(withSnapshot())) {
            sql("CREATE TABLE u AS SELECT 1");
            follower.capture.acknowledge(follower.transaction().get(0).position());
        }
        try (Follower follower = follow(withSnapshot().tables(named("u")))) {
            sql("DELETE FROM u");
            List<Event> events = follower.transaction();
            assertThat(Follower.describe(events)).isEqualTo("COMMIT u 1>");
            follower.capture.acknowledge(events.get(0).position());
        }
        try (Follower follower = follow(withSnapshot())) {
            assertThat(follower.describe()).isEqualTo(SNAPSHOT);
        }
    }

    @Test
    void aRequestedSnapshotComesOnceAndAfterTheChangesOwed() {
        snapshotted();
        sql("DELETE FROM t WHERE id = 2");
        try (Follower follower = follow(withSnapshot().snapshotAgain("one", named("t")))) {
            assertThat(follower.describe()).isEqualTo("COMMIT t 2,b>");
            List<Event> again = follower.transaction();
            assertThat(Follower.describe(again)).isEqualTo("SNAPSHOT t >1,a");
            follower.capture.acknowledge(again.get(0).position());
        }
        try (Follower follower = follow(withSnapshot().snapshotAgain("one", named("t")))) {
            sql("DELETE FROM t");
            assertThat(follower.describe()).isEqualTo("COMMIT t 1,a>");
        }
    }

    private static Predicate<Table> named(String name) {
        return table -> table.name().equals(name);
    }

    private void assertLost(Position position, String problem) {
        assertThatThrownBy(() -> {
                    try (Follower follower =
                            new Follower(database, withSnapshot().resumeFrom(position))) {
                        follower.take(1);
                    }
                })
                .isInstanceOf(StoreLostException.class)
                .hasMessageContaining(problem);
    }
}
