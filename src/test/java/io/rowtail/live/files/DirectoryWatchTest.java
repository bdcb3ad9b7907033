package io.rowtail.live.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class DirectoryWatchTest {
    private final DirectoryWatch watch = new DirectoryWatch();

    @TempDir
    Path directory;

    @Test
    void countsEveryRemovalUpToNowAndNoOtherFiles() throws IOException {
        Path log = directory.resolve("app.db-wal");
        try (DirectoryWatch.WatchedFile file = watch.watch(log, () -> {})) {
            for (int removals = 2; removals <= 100; removals += 2) {
                Files.delete(Files.createFile(log));
                Files.move(Files.createFile(log), directory.resolve("other"));
                Files.delete(directory.resolve("other"));
                assertThat(file.removalsUntilNow()).isEqualTo(removals);
            }
        }
    }

    @Test
    void reportsOneWriteEachTimeThatItIsAsked() throws IOException {
        Path log = Files.createFile(directory.resolve("app.db-wal"));
        AtomicBoolean written = new AtomicBoolean();
        try (DirectoryWatch.WatchedFile file = watch.watch(log, () -> {})) {
            assertThat(watch.atNextWrite(() -> written.set(true))).isTrue();
            Files.writeString(log, "a frame");
            await().untilTrue(written);

            written.set(false);
            Files.writeString(log, "another");
            assertThat(file.removalsUntilNow()).isZero();
            assertThat(written).isFalse();

            assertThat(watch.atNextWrite(() -> written.set(true))).isTrue();
            Files.writeString(log, "a third");
            await().untilTrue(written);
        }
    }

    @Test
    void doesNotClaimToCountWhereItCannot() {
        try (DirectoryWatch.WatchedFile file = watch.watch(directory.resolve("gone/app.db-wal"), () -> {})) {
            assertThat(file.isWorking()).isFalse();
            assertThat(file.removalsUntilNow()).isGreaterThan(1);
        }
    }
}
