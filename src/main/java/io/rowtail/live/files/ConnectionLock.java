package io.rowtail.live.files;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Every lock that Rowtail takes on a main file. To <em>hold</em> a database is to have the locks of an idle connection.
 * Then no other connection is the last one, so none checkpoints and removes the log when it closes. Thread-safe.
 */
public final class ConnectionLock {
    private static final long PENDING_BYTE = 1 << 30;
    private static final long RESERVED_BYTE = PENDING_BYTE + 1;
    private static final long SHARED_FIRST = PENDING_BYTE + 2;
    private static final int SHARED_SIZE = 510;
    /** An application that was at work more recently may be back at once, and must not meet an exclusive lock. */
    private static final Duration QUIET = Duration.ofMillis(100);

    private static final long NAP_NANOS = 1_000_000;

    private final DatabaseFiles files;
    /** Also held while any other descriptor of the main file is open, since closing that drops the shared lock. */
    private final Lock mutex = new ReentrantLock();

    private int holders;
    private volatile @Nullable FileLock shared;
    private volatile @Nullable ShmFile index;
    private volatile FileStamp unlockedBeside = FileStamp.ABSENT;

    ConnectionLock(DatabaseFiles files) {
        this.files = files;
    }

    /** Holds the database, unless another process has it exclusively. After success, call {@link #release} once. */
    public boolean tryHold() throws IOException {
        mutex.lock();
        try {
            if (holders == 0) {
                // By way of the pending byte, as SQLite does, so that a waiting writer is not starved.
                try (FileLock pending = files.main().tryLock(PENDING_BYTE, 1, true)) {
                    shared = pending == null ? null : files.main().tryLock(SHARED_FIRST, SHARED_SIZE, true);
                }
            }
            holders += shared == null ? 0 : 1;
            return shared != null;
        } finally {
            mutex.unlock();
        }
    }

    /**
     * If the database is held, also keeps the next connection from discarding this wal-index and recovering the log. It
     * will believe the index unchecked, so a running SQLite must have been seen to use it. Never waits.
     */
    public void keepIndex(ShmFile live) throws IOException {
        if (shared != null && index == null && mutex.tryLock()) {
            try {
                if (shared != null && index == null && live.tryLock(WalIndex.DEAD_MAN_LOCK)) {
                    index = files.retain(live);
                }
            } finally {
                mutex.unlock();
            }
        }
    }

    /** Returns whether that was the last hold in this process. */
    public boolean release() throws IOException {
        mutex.lock();
        try {
            if (--holders > 0) {
                return false;
            }
            ShmFile kept = index;
            try (FileLock unlocked = shared) {
                shared = null;
                index = null;
                if (kept != null) {
                    kept.unlock(WalIndex.DEAD_MAN_LOCK);
                    files.release(kept);
                }
            }
            return true;
        } finally {
            mutex.unlock();
        }
    }

    /** Waits until a file was last written a while ago. False if someone has used the side file meanwhile. */
    private boolean staysAsItIs(Path side, FileStamp stamp, FileStamp written) throws IOException {
        long start = System.nanoTime();
        while (written.isYoungerThan(QUIET)
                && System.nanoTime() - start < QUIET.toNanos()
                && FileStamp.of(side).equals(stamp)) {
            LockSupport.parkNanos(NAP_NANOS);
        }
        return FileStamp.of(side).equals(stamp);
    }

    /** Removes the {@link EmptySideFile}s. Only a lock proves that no connection has just opened one. */
    public void removeEmptySideFiles() throws IOException {
        mutex.lock();
        try {
            if (holders == 0 && Files.isWritable(requireNonNull(files.path().getParent()))) {
                removeIfUnused(files.walPath(), SHARED_FIRST, SHARED_SIZE);
                removeIfUnused(files.journalPath(), RESERVED_BYTE, 1);
            }
        } finally {
            mutex.unlock();
        }
    }

    private void removeIfUnused(Path side, long firstByte, int bytes) throws IOException {
        FileStamp stamp = FileStamp.of(side);
        if (!EmptySideFile.isUnused(stamp)
                || !staysAsItIs(side, stamp, FileStamp.of(requireNonNull(side.getParent())))) {
            return;
        }
        if (!files.path().toFile().exists()) {
            Files.deleteIfExists(side); // It has been gone for a while, and a new one may have another owner.
        } else if (files.isInPlace() && Files.isWritable(files.path())) {
            try (FileChannel main = FileChannel.open(files.path(), StandardOpenOption.WRITE);
                    FileLock exclusive = main.tryLock(firstByte, bytes, false)) {
                if (exclusive != null
                        && !hasDotFile()
                        && files.isInPlace()
                        && FileStamp.of(side).equals(stamp)) {
                    Files.deleteIfExists(side);
                }
            }
        }
    }

    /** Whether another process has the main file to itself. Asking takes a lock for an instant. Never waits. */
    public boolean isLockedExclusively() throws IOException {
        if (!mutex.tryLock()) {
            return false;
        }
        try (FileLock probe = holders > 0 ? null : files.main().tryLock(SHARED_FIRST, SHARED_SIZE, true)) {
            return holders == 0 && probe == null;
        } finally {
            mutex.unlock();
        }
    }

    /** The same, but it does not ask again beside a journal file that has been seen to outlast the lock. */
    public boolean isKeptExclusively(FileStamp journal) throws IOException {
        boolean locked = !journal.isSameFile(unlockedBeside) && isLockedExclusively();
        unlockedBeside = locked ? FileStamp.ABSENT : journal;
        return locked;
    }

    /** Whether the file is locked exclusively, or a connection through the {@code unix-dotfile} VFS has a lock of any kind. */
    public boolean mayHaveWriter() throws IOException {
        return hasDotFile() || isLockedExclusively();
    }

    private boolean hasDotFile() {
        return files.side(".lock").toFile().isDirectory();
    }
}
