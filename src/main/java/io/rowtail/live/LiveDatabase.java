package io.rowtail.live;

import io.rowtail.format.CorruptDatabaseException;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.live.files.BusyTimeout;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.EmptySideFiles;
import io.rowtail.live.files.FileStamp;
import io.rowtail.live.files.FileSystemChecks;
import io.rowtail.live.files.SideFile;
import io.rowtail.live.rollback.RollbackJournal;
import java.io.IOException;
import java.nio.file.Path;

/**
 * One capture's use of a database file. It takes no lock on the file unless it is asked to {@link #hold} it. Thread-safe.
 */
public final class LiveDatabase implements AutoCloseable {
    private static final long COMMIT_NANOS = 500_000_000;

    private final DatabaseFiles files;
    private boolean holds;
    private boolean wasFollowed;

    private LiveDatabase(DatabaseFiles files) {
        this.files = files;
    }

    /** Opens a file on a local file system, whatever it holds. */
    public static LiveDatabase open(Path database) {
        try {
            FileSystemChecks.checkLocal(FileSystemChecks.locate(database));
            return new LiveDatabase(OpenFiles.acquire(database));
        } catch (IOException e) {
            throw FileSystemChecks.failure(database, e);
        }
    }

    public Path path() {
        return files.path();
    }

    /** False once the file has been removed or replaced. Then close this, and open the path again. */
    public boolean isInPlace() throws IOException {
        return files.isInPlace();
    }

    /** A value that is equal to an earlier one only if the main file has not been written in between. */
    public Object version() throws IOException {
        return FileStamp.of(files.path());
    }

    /** Checks that the file is a whole database, or is empty so far. */
    public void checkIsDatabase() {
        try {
            FileStamp before = FileStamp.of(files.path());
            DatabaseHeader header = files.header();
            SideFile.find(files.shmPath());
            try {
                if (header != null) {
                    files.pageCount(header);
                }
            } catch (CorruptDatabaseException e) {
                // A checkpoint or a commit writes the header before the pages that it counts.
                if (SideFile.find(files.walPath()).size() == 0
                        && SideFile.find(files.journalPath()).size() == 0
                        && before.equals(version())) {
                    throw e;
                }
            }
        } catch (IOException e) {
            throw FileSystemChecks.failure(files.path(), e);
        }
    }

    /** Prepares to follow the commits, for as long as there is no gap. */
    public synchronized CommitAccess access() {
        try {
            checkIsDatabase();
            wasFollowed = true;
            return new CommitAccess(files, OpenFiles.copier(), files.mode());
        } catch (IOException e) {
            throw FileSystemChecks.failure(files.path(), e);
        }
    }

    public boolean isWal() {
        try {
            return files.isWal();
        } catch (IOException e) {
            throw FileSystemChecks.failure(files.path(), e);
        }
    }

    /** Whether the {@code -wal} file has content, and no connection is known to share it. */
    public boolean hasUnsharedLog() throws IOException {
        return FileStamp.of(files.walPath()).size() > 0 && !files.isIndexInUse();
    }

    /** Whether a connection keeps the log to itself. Where one shares it, asking for the lock could hinder its close. */
    public boolean hasExclusiveLog() {
        try {
            FileStamp log = FileStamp.of(files.walPath());
            return log.exists() && !EmptySideFiles.isUnused(log) && !files.isIndexInUse() && isLockedExclusively();
        } catch (IOException e) {
            throw FileSystemChecks.failure(files.path(), e);
        }
    }

    /** Whether another process has the database to itself. Asking takes a lock for an instant, and waits out a commit. */
    public boolean isLockedExclusively() {
        try {
            return !BusyTimeout.until(() -> !files.lock().mayHaveWriter(), COMMIT_NANOS);
        } catch (IOException e) {
            throw FileSystemChecks.failure(files.path(), e);
        }
    }

    /** Whether the application keeps its rollback journal between transactions, as far as the files show. */
    public boolean reusesJournal() {
        try (SideFile file = SideFile.open(files.journalPath())) {
            DatabaseHeader header = files.header();
            return file != null
                    && header != null
                    && file.stamp().isNoOlderThan(FileStamp.of(files.path()))
                    && !new RollbackJournal(file.file(), header.pageSize()).hasTransaction();
        } catch (IOException e) {
            throw FileSystemChecks.failure(files.path(), e);
        }
    }

    /**
     * Counts as a connection from now on, so that the log outlives the application's connections and no commit is missed.
     * Returns false if another process has the database to itself.
     */
    public synchronized boolean hold() throws IOException {
        holds = holds || BusyTimeout.briefly(files.lock()::tryHold);
        return holds;
    }

    /** Ends a hold, as a read-only connection would: the log stays as it is. Returns whether this process now has none. */
    public synchronized boolean letGo() throws IOException {
        boolean held = holds;
        holds = false;
        return held && files.lock().release();
    }

    /** Call it once, after closing each {@link CommitAccess}. */
    @Override
    public synchronized void close() {
        try {
            try {
                letGo();
                if (wasFollowed && !OpenFiles.copier().follows(files)) {
                    files.emptySideFiles().removeAll();
                }
            } finally {
                OpenFiles.release(files);
            }
        } catch (IOException e) {
            throw FileSystemChecks.failure(files.path(), e);
        }
    }
}
