package io.rowtail.testing;

import io.rowtail.support.SharedFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;

/** A file of up to 16 MiB in memory. Its content outlives {@link #close}. */
public class MemoryFile extends SharedFile {
    private static final int CAPACITY = 16 << 20;

    public byte[] bytes;

    public MemoryFile(byte[] bytes) throws IOException {
        super(Path.of("/dev/null"), "r");
        super.close();
        this.bytes = bytes;
    }

    @Override
    public synchronized int read(long position, byte[] target, int offset, int length) {
        int count = (int) Math.max(0, Math.min(length, bytes.length - position));
        System.arraycopy(bytes, count == 0 ? 0 : (int) position, target, offset, count);
        return count;
    }

    @Override
    public synchronized void write(long position, byte[] source, int length) throws IOException {
        setSize(Math.max(bytes.length, position + length));
        System.arraycopy(source, 0, bytes, (int) position, length);
    }

    @Override
    public synchronized long size() {
        return bytes.length;
    }

    @Override
    public synchronized void resize(long size) throws IOException {
        setSize(size);
    }

    private void setSize(long size) throws IOException {
        if (size > CAPACITY) {
            throw new IOException("No space left on device");
        }
        bytes = size == bytes.length ? bytes : Arrays.copyOf(bytes, (int) size);
    }

    @Override
    public void sync() throws IOException {}

    @Override
    public synchronized void close() {}
}
