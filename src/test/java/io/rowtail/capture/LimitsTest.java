package io.rowtail.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.testing.Contents;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class LimitsTest extends CaptureFixture {
    private static final int LIMIT = 1 << 20;
    private static final String HALF_THE_LIMIT = "INSERT INTO big VALUES (randomblob(500000));";

    @Test
    void atTheJournalsLimitItLetsGoAndCatchesUpLater() {
        app.create(database, "CREATE TABLE big(v)");
        Contents mirror = new Contents();
        try (Follower follower = follow(stored().journalLimitBytes(LIMIT))) {
            sql(HALF_THE_LIMIT.repeat(8));
            assertThat(follower.in(Status.State.WAITING).capture.status().journalBytes())
                    .isLessThanOrEqualTo(LIMIT);
            assertThat(follower.warnings).singleElement().asString().contains("has reached its limit");
            app.disconnect(database);
            assertThat(side("-wal")).doesNotExist();
            follower.until(event -> {
                mirror.apply(Follower.change(event));
                follower.capture.acknowledge(event.position());
                return event.last() && event.transaction().kind() == Transaction.Kind.CATCH_UP;
            });
        }
        mirror.assertMirrors(Contents.select(database));
    }

    @Test
    void writesToUncapturedTablesNeedNoAcknowledgement() throws InterruptedException {
        app.create(database, TABLE + "CREATE TABLE big(v)");
        CaptureOptions options =
                withSnapshot().tables(table -> table.name().equals("t")).journalLimitBytes(LIMIT);
        Event last;
        try (Follower follower = follow(options.resumeFrom(null))) {
            last = Follower.last(follower.transaction());
            follower.capture.acknowledge(last.position());
            sql(HALF_THE_LIMIT);
            Follower.waitFor(() -> follower.capture.poll(1, Duration.ZERO).isEmpty()
                    && follower.capture.status().journalBytes() == 0);
        }
        try (Follower follower = follow(options.resumeFrom(last.position()))) {
            sql("DELETE FROM t WHERE id = 1");
            assertThat(follower.describe()).isEqualTo("COMMIT t 1,a>");
        }
    }

    @Test
    void withoutRoomOnTheDiskNothingIsCopied() throws IOException, InterruptedException {
        app.create(database, TABLE);
        try (Follower follower = new Follower(database, withSnapshot().diskReserveBytes(Long.MAX_VALUE / 2))) {
            assertThat(follower.in(Status.State.WAITING).capture.status().problem())
                    .contains("free some space");
            assertThat(follower.capture.poll(1, Duration.ofMillis(1500))).isEmpty();
            assertThat(Files.size(store.resolve("base"))).isZero();
        }
        try (Follower follower = follow(withSnapshot())) {
            assertThat(follower.describe()).isEqualTo("SNAPSHOT t >1,a; t >2,b");
        }
    }

    @Test
    void aPositionThatCannotBeSavedYetDoesNotStopTheStream() throws IOException, InterruptedException {
        app.create(database, TABLE + "CREATE TABLE big(v)");
        try (Follower follower = follow(withSnapshot().journalLimitBytes(LIMIT))) {
            follower.transaction();
            Path obstacle = Files.createDirectory(store.resolve("cursor.new"));
            sql(HALF_THE_LIMIT);
            follower.capture.acknowledge(follower.transaction().get(0).position());
            assertThat(follower.capture.poll(1, Duration.ofMillis(1500))).isEmpty();
            Follower.waitFor(() -> follower.warnings.toString().contains("Cannot save the position"));
            Files.delete(obstacle);
            Follower.waitFor(() -> follower.capture.status().journalBytes() == 0);
        }
    }

    @Test
    void batchesAreBoundedInBytes() throws InterruptedException {
        app.create(database, "CREATE TABLE big(v);" + HALF_THE_LIMIT.repeat(30));
        try (Follower follower = follow(withSnapshot())) {
            assertThat(follower.capture.poll(1000, Duration.ofMinutes(1))).hasSizeBetween(1, 10);
        }
    }

    /** SQLite leaves out the page at 1 GiB, whose bytes it locks. */
    @Test
    void rowsOnBothSidesOfTheLockBytePageAreRead() {
        sql("PRAGMA page_size = 65536; PRAGMA auto_vacuum = FULL; PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;"
                + "CREATE TABLE t(id INTEGER PRIMARY KEY, v);"
                + "CREATE TABLE ballast AS SELECT zeroblob(8 << 20) FROM " + Local.series(127));
        sql("PRAGMA journal_mode = WAL");
        try (Follower follower =
                follow(new CaptureOptions().tables(table -> table.name().equals("t")))) {
            sql("INSERT INTO t SELECT i, randomblob(1 << 20) FROM " + Local.series(16) + "; DELETE FROM t");
            List<Event> inserts = follower.transaction();
            assertThat(follower.transaction().stream()
                            .map(event -> Follower.change(event).before()))
                    .hasSize(16)
                    .isEqualTo(inserts.stream()
                            .map(event -> Follower.change(event).after())
                            .toList());
            assertThat(follower.capture.status().databaseBytes()).isBetween((1L << 30) - (15 << 20), 1L << 30);
        }
    }
}
