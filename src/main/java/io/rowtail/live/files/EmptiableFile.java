package io.rowtail.live.files;

import io.rowtail.support.SharedFile;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Path;

/**
 * A side file that SQLite may empty rather than remove. Then a descriptor saves nothing, so a small one can be read ahead, and
 * is served from memory once it is empty. What is served may be out of date, and only its checksums can tell. Thread-safe.
 */
public final class EmptiableFile extends SharedFile {
    private static final int MAX_BYTES = 256 << 10;

    /** It is of use for a millisecond or so, and must not add up over a thousand databases. */
    private volatile WeakReference<byte[]> ahead = new WeakReference<>(null);

    EmptiableFile(Path path) throws IOException {
        super(path, "r");
    }

    /** Returns false if the file is empty or too large. */
    public boolean readAhead() throws IOException {
        long size = size();
        if (size == 0 || size > MAX_BYTES) {
            return false;
        }
        byte[] content = new byte[(int) size];
        boolean isWhole = super.read(0, content, 0, content.length) == size;
        ahead = isWhole ? new WeakReference<>(content) : ahead;
        return isWhole;
    }

    @Override
    public synchronized int read(long position, byte[] target, int offset, int length) throws IOException {
        int count = super.read(position, target, offset, length);
        byte[] content = count == 0 ? ahead.get() : null;
        if (content == null || position >= content.length || size() > 0) {
            return count;
        }
        count = (int) Math.min(length, content.length - position);
        System.arraycopy(content, (int) position, target, offset, count);
        return count;
    }
}
