package io.rowtail.testing;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;

/** What Linux tells of a process's open files. */
public final class Descriptors {
    private Descriptors() {}

    /** Waits until the process has the file open, if there is one. On a busy host Rowtail could miss a brief log. */
    public static void awaitOpen(ProcessHandle process, Path file) {
        await().pollInterval(Duration.ofMillis(2)).until(() -> {
            try (Stream<Path> descriptors = Files.list(Path.of("/proc/" + process.pid() + "/fd"))) {
                return !Files.exists(file) || descriptors.anyMatch(descriptor -> leadsTo(descriptor, file));
            }
        });
    }

    private static boolean leadsTo(Path descriptor, Path file) {
        try {
            return Files.isSameFile(descriptor, file);
        } catch (IOException closed) {
            return false;
        }
    }
}
