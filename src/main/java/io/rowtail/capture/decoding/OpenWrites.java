package io.rowtail.capture.decoding;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Looks for a write transaction that is under way, without opening or locking any of the application's files. */
final class OpenWrites {
    /** Linux lists the locks of the processes in this PID namespace here, as "POSIX ADVISORY WRITE pid dev:inode from to". */
    private static final Path LOCKS = Path.of("/proc/locks");

    private static final long WAL_WRITE_LOCK = 120;
    private static final long RESERVED_LOCK = 0x4000_0001;

    private OpenWrites() {}

    /** Whether the database is locked for a write, or has been written to since the given time, as a large one does. */
    static boolean exist(Path database, long sinceMillis) {
        return isLocked(Path.of(database + "-shm"), WAL_WRITE_LOCK)
                || isLocked(database, RESERVED_LOCK)
                || List.of("", "-wal").stream()
                        .anyMatch(suffix -> new File(database + suffix).lastModified() > sinceMillis);
    }

    private static boolean isLocked(Path file, long offset) {
        try {
            String place = ":" + Files.getAttribute(file, "unix:ino") + " " + offset + " ";
            return Files.readAllLines(LOCKS).stream().anyMatch(line -> line.contains("WRITE") && line.contains(place));
        } catch (IOException | UnsupportedOperationException absent) {
            return false;
        }
    }
}
