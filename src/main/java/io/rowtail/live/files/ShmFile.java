package io.rowtail.live.files;

import io.rowtail.support.SharedFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One {@code -shm} file: its header, and shared locks on its bytes, counted because a process has one of each. */
public final class ShmFile {
    /** Whether any connection has the file open. If none has, the next one discards its content. */
    public enum Use {
        IN_USE,
        ABANDONED,
        UNKNOWN
    }

    private final Path path;
    private final FileStamp stamp;
    private final SharedFile file;
    private final WalIndex index;
    private final List<Closeable> descriptors = new ArrayList<>();
    private final @Nullable FileLock[] locks = new FileLock[WalIndex.SIZE];
    private final int[] users = new int[WalIndex.SIZE];
    private @Nullable FileChannel probe;
    private int awaited = -1;

    ShmFile(Path path, SideFile opened) {
        this.path = path;
        stamp = opened.stamp();
        file = opened.file();
        descriptors.add(file);
        index = new WalIndex(file);
    }

    public FileStamp stamp() {
        return stamp;
    }

    public WalIndex index() {
        return index;
    }

    public synchronized boolean tryLock(int offset) throws IOException {
        if (users[offset] == 0 && offset != awaited) {
            locks[offset] = file.tryLock(offset, 1, true);
        }
        boolean isLocked = locks[offset] != null;
        users[offset] += isLocked ? 1 : 0;
        return isLocked;
    }

    /** Waits for the lock, which others here are refused meanwhile. Not for a thread that can be interrupted. */
    public boolean awaitLock(int offset) throws IOException {
        synchronized (this) {
            if (offset == awaited) {
                return false;
            }
            if (tryLock(offset)) {
                return true;
            }
            awaited = offset;
        }
        FileLock lock = null;
        try {
            lock = file.lock(offset);
            return true;
        } finally {
            synchronized (this) {
                locks[offset] = lock;
                users[offset] = lock == null ? 0 : 1;
                awaited = -1;
            }
        }
    }

    public synchronized void unlock(int offset) throws IOException {
        FileLock lock = locks[offset];
        if (lock != null && --users[offset] == 0) {
            locks[offset] = null;
            lock.release();
        }
    }

    /**
     * Finds out as SQLite does, by trying the dead-man lock exclusively; a connection that meets it tries again by itself.
     * That needs a descriptor that could write.
     */
    public synchronized Use use() throws IOException {
        if (users[WalIndex.DEAD_MAN_LOCK] > 0) {
            return Use.IN_USE;
        }
        if (probe == null && Files.isWritable(path)) {
            try {
                FileChannel opened = FileChannel.open(path, StandardOpenOption.WRITE);
                descriptors.add(opened);
                probe = FileStamp.of(path).isSameFile(stamp) ? opened : null;
            } catch (NoSuchFileException removed) {
                return Use.ABANDONED;
            }
        }
        if (probe == null) {
            return Use.UNKNOWN;
        }
        try (FileLock lock = probe.tryLock(WalIndex.DEAD_MAN_LOCK, 1, false)) {
            return lock == null ? Use.IN_USE : Use.ABANDONED;
        }
    }

    /** For {@link DatabaseFiles}, which knows when the last user has gone. */
    public synchronized void close() throws IOException {
        for (Closeable descriptor : descriptors) {
            descriptor.close();
        }
    }
}
