package io.rowtail.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rowtail.support.SharedFile;
import io.rowtail.testing.Jvm;
import java.io.IOException;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirectoryDiskTest {
    @Test
    void showsThatItIsLevelAlthoughAnotherProcessWasAskingJustThen(@TempDir Path directory) throws IOException {
        try (DirectoryDisk disk = new DirectoryDisk(directory)) {
            Process asker = Jvm.start(Asker.class, directory);
            try {
                assertThat(asker.inputReader().readLine()).isEqualTo("asking");
                disk.showLevel(true);
                await().until(() -> showsLevel(asker));

                disk.showLevel(false);
                assertThat(showsLevel(asker)).isFalse();
            } finally {
                asker.destroy();
            }
        }
    }

    private static boolean showsLevel(Process asker) throws IOException {
        asker.getOutputStream().write('?');
        asker.getOutputStream().flush();
        return Boolean.parseBoolean(asker.inputReader().readLine());
    }

    /** Stands still in the middle of a question, and then asks another for each byte that it reads. */
    static final class Asker {
        private Asker() {}

        public static void main(String[] arguments) throws IOException {
            Path directory = Path.of(arguments[0]);
            int next;
            try (SharedFile file = new SharedFile(directory.resolve(DirectoryDisk.LOCK), "r");
                    FileLock unused = file.lock(DirectoryDisk.LEVEL)) {
                System.out.println("asking");
                next = System.in.read();
            }
            for (; next >= 0; next = System.in.read()) {
                System.out.println(DirectoryDisk.isLocked(directory, DirectoryDisk.LEVEL));
            }
        }
    }
}
