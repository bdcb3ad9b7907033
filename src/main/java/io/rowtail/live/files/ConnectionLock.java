package io.rowtail.live.files;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.locks.Lock;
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

    interface Action {
        void run() throws IOException;
    }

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

    /**
     * Runs the action under the lock that a user of the side file needs, unless there is such a user. An exclusive lock takes
     * a descriptor that could write, but nothing is written.
     */
    void whileNoneCanUse(Path side, Action action) throws IOException {
        boolean isLog = side.equals(files.walPath());
        mutex.lock();
        try (FileChannel main = holders > 0 ? null : FileChannel.open(files.path(), StandardOpenOption.WRITE);
                FileLock exclusive = main == null
                        ? null
                        : main.tryLock(isLog ? SHARED_FIRST : RESERVED_BYTE, isLog ? SHARED_SIZE : 1, false)) {
            if (exclusive != null) {
                action.run();
            }
        } finally {
            mutex.unlock();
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
        return files.side(".lock").toFile().isDirectory() || isLockedExclusively();
    }
}
