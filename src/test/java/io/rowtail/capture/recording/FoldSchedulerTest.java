package io.rowtail.capture.recording;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.format.WalPosition;
import io.rowtail.store.Commit;
import io.rowtail.store.Cursor;
import io.rowtail.store.DirectoryDisk;
import io.rowtail.store.Disk;
import io.rowtail.store.JournalWriter;
import io.rowtail.store.Position;
import io.rowtail.store.Store;
import io.rowtail.store.StoreMemory;
import io.rowtail.store.Watermark;
import io.rowtail.testing.FakeScheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real store, for a caller that keeps its own position, under a clock that the test moves. */
class FoldSchedulerTest {
    private static final int PAGE_BYTES = 4096;
    private static final WalPosition LOG = new WalPosition(1, 2, 3);

    private final FakeScheduler clock = new FakeScheduler();
    private final List<Throwable> failures = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();
    private final Jobs jobs = new Jobs(clock, clock, failures::add);

    @TempDir
    Path folder;

    private Disk disk;
    private Store store;
    private Cursor cursor;
    private Watermark watermark;
    private FoldScheduler folds;

    @BeforeEach
    void createStore() throws IOException {
        disk = new DirectoryDisk(folder);
        store = Store.create(disk, folder.resolve("app.db"), new Store.Limits(1L << 30, 0), new StoreMemory());
        cursor = store.cursors().add("", Map.of());
        store.finishCopy(journal(1), () -> false);
        cursor.seek(null, true);
        watermark = cursor.watermark();
        folds = new FoldScheduler(store, jobs, 16 << 20, warnings::add, () -> {});
    }

    @AfterEach
    void closeStore() throws IOException {
        store.close();
        disk.close();
        assertThat(failures).isEmpty();
    }

    @Test
    void aSmallJournalIsFoldedAfterAMinuteAndThenNothingRuns() throws IOException {
        Position position = deliver(1);

        clock.advanceMillis(1000);
        assertThat(cursor.acknowledged())
                .as("the first position is saved at once")
                .isEqualTo(position);
        clock.advanceMillis(59_000);
        assertThat(store.base().number()).isZero();
        clock.advanceMillis(1000);
        assertThat(store.base().number()).isEqualTo(1);
        assertThat(clock.isIdle()).isTrue();
    }

    @Test
    void aLargerJournalIsFoldedOnceTheStreamPauses() throws IOException {
        Position last = deliver(300);
        for (int second = 0; second < 5; second++) {
            last = deliver(1);
            clock.advanceMillis(1000);
            assertThat(store.base().number()).isZero();
        }

        clock.advanceMillis(1000);
        assertThat(store.base().number()).isEqualTo(last.transaction());
        assertThat(cursor.acknowledged()).isEqualTo(last);
    }

    @Test
    void aQuarterOfTheLimitIsFoldedWithoutAPause() throws IOException {
        deliver(1100);

        clock.advanceMillis(1000);
        assertThat(store.base().number()).isEqualTo(1);
    }

    @Test
    void anUrgentFoldWaitsForNothingButTheAcknowledgement() throws IOException {
        deliver(1);
        watermark.markDecoded(journal(1).number(), true);
        folds.setUrgent(true);

        clock.advanceMillis(1000);
        assertThat(store.base().number()).isEqualTo(1);
        clock.advanceMillis(600_000);
        assertThat(store.base().number()).isEqualTo(1);
    }

    @Test
    void aPositionThatCannotBeSavedPutsTheFoldOffAndIsReportedOnce() throws IOException {
        Path file = folder.resolve("cursor");
        Files.delete(file);
        Path obstacle = Files.createDirectories(file.resolve("obstacle"));
        deliver(1100);

        clock.advanceMillis(5000);
        assertThat(store.base().number()).isZero();
        assertThat(warnings).singleElement().asString().startsWith("Cannot save the position");

        Files.delete(obstacle);
        Files.delete(file);
        clock.advanceMillis(1000);
        assertThat(store.base().number()).isEqualTo(1);
    }

    /** Journals, decodes and acknowledges a commit. */
    private Position deliver(int pages) throws IOException {
        long number = journal(pages).number();
        Position position = new Position(cursor.id(), 0, 0, 0, number, Position.END, 0);
        watermark.markDecoded(number, true);
        watermark.acknowledge(position);
        folds.queueUpkeep();
        return position;
    }

    private Commit journal(int pages) throws IOException {
        byte[] content = new byte[PAGE_BYTES];
        Arrays.fill(content, (byte) 1);
        JournalWriter writer = store.writer(PAGE_BYTES);
        for (int page = 1; page <= pages; page++) {
            writer.wholePage(page, content, 0);
        }
        Commit commit = writer.commit(Commit.Kind.SINGLE, LOG, pages);
        writer.flush();
        store.sync();
        return commit;
    }
}
