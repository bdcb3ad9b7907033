package io.rowtail.live.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rowtail.live.files.DirectoryWatch.FileEvent;
import io.rowtail.testing.FakeScheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class DirectoryWatchTest {
    private final FakeScheduler scheduler = new FakeScheduler();
    private final DirectoryWatch watch = new DirectoryWatch(scheduler);
    private final List<FileEvent> events = new CopyOnWriteArrayList<>();

    @TempDir
    Path directory;

    @Test
    void afterAFlushEveryRemovalHasBeenHeardOfAndNoOtherFiles() throws IOException {
        Path log = directory.resolve("app.db-wal");
        try (DirectoryWatch.WatchedFile file = watch.watch(log, events::add)) {
            for (int removals = 2; removals <= 100; removals += 2) {
                Files.delete(Files.createFile(log));
                Files.move(Files.createFile(log), directory.resolve("other"));
                Files.delete(directory.resolve("other"));
                assertThat(file.flush()).isTrue();
                assertThat(Collections.frequency(events, FileEvent.REMOVED)).isEqualTo(removals);
            }
        }
    }

    @Test
    void aBusyDirectoryStopsReportingWritesForAWhileAndSaysSo() throws IOException {
        Path log = Files.createFile(directory.resolve("app.db-wal"));
        try (DirectoryWatch.WatchedFile file = watch.watch(log, events::add)) {
            while (file.hearsWrites()) {
                Files.writeString(directory.resolve("noise"), "a line");
            }
            await().until(() -> events.contains(FileEvent.WRITTEN));
            assertThat(file.flush()).isTrue();

            scheduler.advanceMillis(60_000);
            assertThat(file.hearsWrites()).isTrue();
            events.clear();
            Files.writeString(log, "a frame");
            await().until(() -> events.contains(FileEvent.WRITTEN));
        }
    }

    @Test
    void doesNotClaimToHearWhereItCannot() {
        try (DirectoryWatch.WatchedFile file = watch.watch(directory.resolve("gone/app.db-wal"), events::add)) {
            assertThat(file.isWorking()).isFalse();
            assertThat(file.hearsWrites()).isFalse();
            assertThat(file.flush()).isFalse();
        }
    }
}
