package io.rowtail.live.wal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rowtail.live.GatedSink;
import io.rowtail.live.files.GapException;
import io.rowtail.testing.Application;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** With sinks that get stuck or fail, as a store on a bad disk does. */
class LogFollowerTest {
    private static final int ROWS = 2500;
    /** About 10 MB, of which a 64 MiB log holds six. */
    private static final String BATCH = "UPDATE wide SET n = n + 1";

    @AutoClose
    private static final Application APP = new Application();

    @TempDir
    Path folder;

    private Path database;

    @BeforeEach
    void create() {
        database = APP.create(
                folder.resolve("app.db"),
                "PRAGMA synchronous = OFF; CREATE TABLE wide AS SELECT 0 AS n, zeroblob(4000) FROM "
                        + Local.series(ROWS));
        APP.query(database, "PRAGMA wal_checkpoint(TRUNCATE)");
    }

    @Test
    void withTheSinkStuckThePinLetsGoAtTheBoundAndAGapFollows() throws IOException {
        try (GatedSink sink = new GatedSink(database)) {
            growToTheBound(sink);
            APP.execute(database, (BATCH + ";").repeat(4));
            assertThat(Files.size(Path.of(database + "-wal"))).isLessThanOrEqualTo(64 << 20);

            sink.open();
            assertThat(sink.stopped.join()).isInstanceOf(GapException.class);
        }
    }

    @Test
    void theRestOfALogIsCopiedAfterItHasReset() throws IOException {
        try (GatedSink sink = new GatedSink(database)) {
            growToTheBound(sink);
            sink.pages.release(2 * ROWS);
            await().until(() -> sink.commits.get() >= 1 && sink.pages.availablePermits() == 0);
            long salts = sink.last.salts();
            APP.execute(database, "UPDATE wide SET n = -1 WHERE rowid = 1");

            sink.open();
            await().until(() -> sink.commits.get() == 7 || sink.stopped.isDone());
            assertThat(sink.stopped).isNotDone();
            assertThat(sink.last.salts()).isNotEqualTo(salts);
        }
    }

    @Test
    void aBarrierDoesNotOvertakeTheCommitsOfALogThatHasNotBeenHeardOf() throws Exception {
        APP.disconnect(database);
        Files.setLastModifiedTime(database, FileTime.fromMillis(0)); // A recent time is a reason of its own to look.
        try (GatedSink sink = new GatedSink(database).open();
                AutoCloseable unused = sink.blockFileEvents()) {
            APP.execute(database, "UPDATE wide SET n = -1 WHERE rowid = 1");
            Object outcome =
                    CompletableFuture.anyOf(sink.requestBarrier(), sink.stopped).join();
            assertThat(outcome).matches(found -> found.equals(1) || found instanceof GapException);
        }
    }

    @Test
    void anErrorReleasesThePinAndReachesItsSinkButNotOtherDatabases() throws IOException {
        Path other = APP.create(folder.resolve("other.db"), "CREATE TABLE t(a)");
        InternalError error = new InternalError("a fault");
        try (GatedSink bystander = new GatedSink(other).open();
                GatedSink sink = new GatedSink(database) {
                    @Override
                    public void page(int number, byte[] buffer, int offset) {
                        throw error;
                    }
                }) {
            APP.execute(database, "UPDATE wide SET n = -1 WHERE rowid = 1");
            assertThat(sink.stopped.join()).isSameAs(error);
            assertThat(canReset()).isTrue();

            int before = bystander.commits.get();
            APP.execute(other, "INSERT INTO t VALUES (1)");
            await().until(() -> bystander.commits.get() > before);
        }
    }

    @Test
    void aFailureOfTheThreadItselfStopsEverySinkAndItCanBeUsedAgain() throws IOException {
        Path other = APP.create(folder.resolve("other.db"), "CREATE TABLE t(a)");
        InternalError error = new InternalError("a fault");
        try (GatedSink bystander = new GatedSink(other).open();
                GatedSink unused = new GatedSink(database) {
                    @Override
                    public void page(int number, byte[] buffer, int offset) {
                        throw new InternalError();
                    }

                    @Override
                    public void stopped(Throwable cause) {
                        throw error;
                    }
                }) {
            APP.execute(database, "UPDATE wide SET n = -1 WHERE rowid = 1");
            assertThat(bystander.stopped.join()).isSameAs(error);
            assertThat(canReset()).isTrue();
        }
        try (GatedSink again = new GatedSink(database).open()) {
            APP.execute(database, "UPDATE wide SET n = -2 WHERE rowid = 1");
            await().until(() -> again.commits.get() > 0);
        }
    }

    /** Leaves six transactions in the log, with the sink stuck in the first and the pin gone. */
    private void growToTheBound(GatedSink sink) {
        APP.execute(database, BATCH);
        await().until(sink::isStuck);
        for (int batch = 2; batch <= 6; batch++) {
            sink.tendPin(); // It learns the length of a cycle by seeing each checkpoint.
            assertThat(canReset()).isFalse();
            APP.execute(database, BATCH);
        }
        await().until(this::canReset);
    }

    private boolean canReset() {
        APP.execute(database, "PRAGMA busy_timeout = 50");
        return APP.query(database, "PRAGMA wal_checkpoint(RESTART)").get(0).startsWith("0|");
    }
}
