package io.rowtail.support;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A file that several threads can use at given offsets. A {@code FileChannel} would do, except that it closes when one
 * of them is interrupted, and closing any descriptor of a file drops all of the process's locks on it.
 */
public class SharedFile implements Closeable {
    private static final long UNKNOWN = -1;

    private final RandomAccessFile file;
    /** The descriptor's own offset. Moving it is a system call, which appends and sequential reads can do without. */
    private long pointer;

    /** @param mode as for {@link RandomAccessFile} */
    public SharedFile(Path path, String mode) throws IOException {
        file = new RandomAccessFile(path.toFile(), mode);
    }

    /** Returns how many bytes were read, which is less than {@code length} only at the end of the file. */
    public synchronized int read(long position, byte[] target, int offset, int length) throws IOException {
        seek(position);
        int filled = 0;
        while (filled < length) {
            int count = file.read(target, offset + filled, length - filled);
            if (count < 0) {
                break;
            }
            filled += count;
        }
        pointer = position + filled;
        return filled;
    }

    public synchronized void write(long position, byte[] source, int length) throws IOException {
        seek(position);
        file.write(source, 0, length);
        pointer = position + length;
    }

    private void seek(long position) throws IOException {
        boolean isThere = pointer == position && position != UNKNOWN;
        pointer = UNKNOWN; // Until the transfer has succeeded.
        if (!isThere) {
            file.seek(position);
        }
    }

    public synchronized long size() throws IOException {
        return file.length();
    }

    public synchronized void resize(long size) throws IOException {
        pointer = UNKNOWN;
        file.setLength(size);
    }

    public void sync() throws IOException {
        file.getFD().sync();
    }

    /** Null if another process is in the way. Unlike a channel's other methods, this one ignores interrupts. */
    public @Nullable FileLock tryLock(long position, long size, boolean shared) throws IOException {
        return file.getChannel().tryLock(position, size, shared);
    }

    /** Waits for a shared lock on one byte. Only for threads that nobody can interrupt. */
    public FileLock lock(long position) throws IOException {
        return file.getChannel().lock(position, 1, true);
    }

    @Override
    public synchronized void close() throws IOException {
        file.close();
    }
}
