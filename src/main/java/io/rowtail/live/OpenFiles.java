package io.rowtail.live;

import io.rowtail.RowtailException;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.FileStamp;
import io.rowtail.live.files.FileSystemChecks;
import io.rowtail.live.follow.Copier;
import io.rowtail.support.Scheduler;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * Keeps one {@link DatabaseFiles} for each database in the JVM, counting its users. A process has one set of POSIX locks
 * on a file, and closing any descriptor of the file drops them all.
 */
public final class OpenFiles {
    /** By real path and by identity: a replaced database shares its side files, and a hard link its main file. */
    private static final Map<Object, Entry> OPEN = new HashMap<>();

    private static final Map<Path, Integer> RESERVED = new HashMap<>();
    private static final Copier COPIER = new Copier(Scheduler.onThreads("rowtail-pin", 4));

    private static final class Entry {
        final DatabaseFiles files;
        int users;

        Entry(DatabaseFiles files) {
            this.files = files;
        }
    }

    private OpenFiles() {}

    /** The real path of a database, or a clear error. */
    public static Path locate(Path database) {
        return FileSystemChecks.locate(database);
    }

    /** A database's log has one follower in the process, since the process has one set of locks on it. */
    static Copier copier() {
        return COPIER;
    }

    /** Pass the result to {@link #release} once. */
    static DatabaseFiles acquire(Path database) throws IOException {
        FileSystemChecks.checkSystem(System.getProperty("os.name"));
        return enter(FileSystemChecks.locate(database));
    }

    private static synchronized DatabaseFiles enter(Path path) throws IOException {
        if (RESERVED.containsKey(path)) {
            throw inUse(path, "three-phase capture");
        }
        Object identity = FileStamp.of(path).identity();
        Entry entry = OPEN.containsKey(path) ? OPEN.get(path) : OPEN.get(identity);
        if (entry == null) {
            entry = new Entry(new DatabaseFiles(path));
            OPEN.put(path, entry);
            OPEN.put(entry.files.identity(), entry);
        } else if (!entry.files.identity().equals(identity)) {
            throw new RowtailException(path + " has just been replaced, and is still being released; try again.");
        }
        entry.users++;
        return entry.files;
    }

    static synchronized void release(DatabaseFiles files) throws IOException {
        Entry entry = OPEN.get(files.path());
        if (entry != null && --entry.users == 0) {
            OPEN.remove(files.path());
            OPEN.remove(files.identity());
            files.close();
        }
    }

    /** Keeps this class away from a database until the result is run. */
    public static synchronized Runnable reserve(Path database) {
        Path path = FileSystemChecks.locate(database);
        FileSystemChecks.checkNotMountedAlone(path);
        if (OPEN.containsKey(path)) {
            throw inUse(path, "WAL capture");
        }
        RESERVED.merge(path, 1, Integer::sum);
        return () -> unreserve(path);
    }

    private static synchronized void unreserve(Path path) {
        RESERVED.computeIfPresent(path, (key, count) -> count == 1 ? null : count - 1);
    }

    private static RowtailException inUse(Path path, String user) {
        return new RowtailException(
                "%s is in use by %s in this process, and the two modes would drop each other's file locks; stop that first, or use another process."
                        .formatted(path, user));
    }
}
