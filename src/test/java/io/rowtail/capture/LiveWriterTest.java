package io.rowtail.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.format.Value;
import io.rowtail.testing.Contents;
import io.rowtail.testing.Local;
import io.rowtail.testing.RandomWork;
import io.rowtail.testing.Writer;
import io.rowtail.testing.Writer.Mode;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Beside writers that do not wait for anything. {@code -Dseed=N} runs other workloads. */
class LiveWriterTest extends CaptureFixture {
    private static final long SEED = Long.getLong("seed", 1);
    private static final String END = "CREATE TABLE the_end AS SELECT 1 AS one";

    @ParameterizedTest
    @ValueSource(strings = {"PRAGMA page_size = 512; PRAGMA auto_vacuum = FULL", "PRAGMA encoding = 'UTF-16le'"})
    void everyCommitArrivesSinglyThroughAllFourCheckpointModes(String layout) {
        sql(layout);
        app.create(database, RandomWork.SCHEMA);
        List<Event> events;
        try (Follower follower = follow(withSnapshot());
                Writer one = new Writer(database, Mode.RANDOM, 250, SEED);
                Writer two = new Writer(database, Mode.RANDOM, 150, SEED + 1)) {
            one.awaitSuccess();
            two.awaitSuccess();
            events = drain(follower);
            assertThat(follower.warnings).isEmpty();
        }
        assertMirror(events);
        List<Value> ticks = events.stream()
                .filter(event -> event.change().table().name().equals("clock"))
                .map(event -> Follower.change(event).after().get("ticks"))
                .toList();
        assertThat(ticks).hasSizeGreaterThan(300);
        assertThat(ticks)
                .isEqualTo(LongStream.range(0, ticks.size())
                        .mapToObj(Value.Int::new)
                        .toList());
    }

    @Test
    void aFlatOutWriterIsUnharmedWhileNobodyPollsAndTwoCapturesShareTheFile() throws IOException {
        app.create(database, Writer.LOG);
        int commits = 40_000;
        try (Follower first = follow(stored());
                Follower second = follow(new CaptureOptions());
                Writer writer = new Writer(database, Mode.FLAT_OUT, commits)) {
            writer.awaitSuccess();
            assertThat(Files.size(side("-wal"))).isLessThan(64L << 20);
            assertSingly(first, commits);
            assertSingly(second, commits);
        }
    }

    @Test
    void aFirstCopyBesideAFlatOutWriterJoinsTheStreamWithNoGapOrOverlap() throws IOException {
        app.create(
                database, Writer.LOG + "; CREATE TABLE ballast AS SELECT zeroblob(1 << 20) FROM " + Local.series(150));
        sql("PRAGMA wal_checkpoint(TRUNCATE)");
        int commits = 60_000;
        try (Writer writer = new Writer(database, Mode.FLAT_OUT, commits).awaitFirstCommit();
                Follower follower =
                        follow(withSnapshot().tables(table -> table.name().equals("log")))) {
            writer.awaitSuccess();
            assertThat(Files.size(side("-wal"))).isLessThan(64L << 20);
            List<Event> events = follower.take(commits);
            assertThat(events.stream()
                            .map(event -> Follower.change(event).after().rowid().getAsLong())
                            .toList())
                    .isEqualTo(LongStream.rangeClosed(1, commits).boxed().toList());
            assertThat(events).noneMatch(event -> event.transaction().kind() == Transaction.Kind.CATCH_UP);
        }
    }

    @Test
    void aWriterKilledInMidCommitYieldsNoPhantom() throws InterruptedException {
        app.create(database, Writer.LOG);
        Random random = new Random(SEED);
        List<Event> events;
        try (Follower follower = follow(stored())) {
            for (int kills = 0; kills < 6; kills++) {
                try (Writer writer = new Writer(database, Mode.SYNCED, 1_000_000)) {
                    writer.awaitFirstCommit();
                    Thread.sleep(random.nextInt(20));
                }
                Thread.sleep(30);
            }
            events = drain(follower);
        }
        assertThat(events).allMatch(event -> Follower.change(event).before() == null);
        assertMirror(events);
    }

    @Test
    void restartsInMidStreamAreExact() {
        app.create(database, RandomWork.SCHEMA);
        Random random = new Random(SEED);
        List<Event> events = new ArrayList<>();
        try (Writer writer = new Writer(database, Mode.RANDOM, 700, SEED)) {
            while (writer.isRunning()) {
                try (Follower follower = follow(withSnapshot())) {
                    sql("PRAGMA busy_timeout = 10000; UPDATE clock SET ticks = -ticks - 1");
                    events.addAll(follower.take(1));
                    events.addAll(follower.capture.poll(1 + random.nextInt(300), Duration.ZERO));
                    follower.capture.acknowledge(Follower.last(events).position());
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            }
            writer.awaitSuccess();
        }
        try (Follower follower = follow(withSnapshot())) {
            events.addAll(drain(follower));
        }
        assertMirror(events);
    }

    private List<Event> drain(Follower follower) {
        sql(END);
        return follower.until(event -> event.change().table().name().equals("the_end"));
    }

    private void assertMirror(List<Event> events) {
        Contents mirror = new Contents();
        events.forEach(event -> mirror.apply(Follower.change(event)));
        mirror.assertMirrors(Contents.select(database));
    }

    private static void assertSingly(Follower follower, int commits) {
        assertThat(follower.take(commits))
                .allMatch(event -> event.last() && event.transaction().kind() == Transaction.Kind.COMMIT);
    }
}
