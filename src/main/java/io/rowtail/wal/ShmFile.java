package io.rowtail.wal;

import io.rowtail.SharedFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The {@code -shm} file: its mapped header, and shared locks on its bytes, counted because a process has one of each. */
final class ShmFile implements Closeable {
    /** Whether any connection has the file open. If none has, the next one discards its content. */
    enum Use {
        IN_USE,
        ABANDONED,
        UNKNOWN
    }

    private final Path path;
    private final SharedFile file;
    private final @Nullable FileLock[] locks = new FileLock[WalIndex.SIZE];
    private final int[] holders = new int[WalIndex.SIZE];
    private @Nullable WalIndex index;
    private @Nullable SharedFile probe;
    private int awaited = -1;

    ShmFile(Path path) throws IOException {
        this.path = path;
        file = new SharedFile(path, "r");
    }

    /** Null while SQLite has not yet sized the file. */
    synchronized @Nullable WalIndex index() throws IOException {
        if (index == null && file.size() >= WalIndex.SIZE) {
            index = new WalIndex(file.map(WalIndex.SIZE));
        }
        return index;
    }

    synchronized boolean tryLock(int offset) throws IOException {
        if (holders[offset] == 0 && offset != awaited) {
            locks[offset] = file.tryLock(offset, 1, true);
        }
        boolean held = locks[offset] != null;
        holders[offset] += held ? 1 : 0;
        return held;
    }

    /** Waits for the lock, which others here are refused meanwhile. One thread at a time, and not an interruptible one. */
    void lock(int offset) throws IOException {
        synchronized (this) {
            if (tryLock(offset)) {
                return;
            }
            awaited = offset;
        }
        FileLock lock = null;
        try {
            lock = file.lock(offset);
        } finally {
            synchronized (this) {
                locks[offset] = lock;
                holders[offset] = lock == null ? 0 : 1;
                awaited = -1;
            }
        }
    }

    synchronized void unlock(int offset) throws IOException {
        FileLock lock = locks[offset];
        if (lock != null && --holders[offset] == 0) {
            locks[offset] = null;
            lock.release();
        }
    }

    /** Finds out as SQLite does, by trying the dead-man lock exclusively. That needs a descriptor that could write. */
    synchronized Use use() throws IOException {
        if (holders[WalIndex.DEAD_MAN_LOCK] > 0) {
            return Use.IN_USE;
        }
        if (!Files.isWritable(path)) {
            return Use.UNKNOWN;
        }
        if (probe == null) {
            probe = new SharedFile(path, "rw");
        }
        try (FileLock lock = probe.tryLock(WalIndex.DEAD_MAN_LOCK, 1, false)) {
            return lock == null ? Use.IN_USE : Use.ABANDONED;
        }
    }

    @Override
    public synchronized void close() throws IOException {
        try (file) {
            if (probe != null) {
                probe.close();
            }
        }
    }
}
