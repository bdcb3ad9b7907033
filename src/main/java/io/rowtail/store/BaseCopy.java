package io.rowtail.store;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.rowtail.format.Bytes;
import io.rowtail.support.SharedFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The file {@code base}, which has the database's pages in order, and the file {@code hashes}, with 8 bytes for each. A
 * page that SQLite allocated but never wrote is all zeros, and so is its hash.
 *
 * <p>A hash both shows damage and stands in for comparing the page. It is PolymurHash, under a random seed that never
 * leaves the store. Whatever the rows hold, two pages of n bytes then collide with a chance below n in 2^60.
 */
class BaseCopy implements Closeable {
    static final String NAME = "base";

    static final String HASHES = "hashes";
    /** A larger backlog of unwritten data would stall the application's own writes to this disk. */
    static final int SYNC_BYTES = 64 << 20;

    private static final int RUN_BYTES = 256 << 10;

    private final Disk disk;
    private final SharedFile file;
    private final SharedFile hashFile;
    private final Hasher64 hasher;
    private final Lock lock = new ReentrantLock();
    private volatile @Nullable Commit commit;

    BaseCopy(Disk disk, long seed, @Nullable Commit commit) throws IOException {
        this.disk = disk;
        this.commit = commit;
        hasher = Hashing.polymurHash2_0(0, seed);
        file = disk.open(NAME);
        try {
            hashFile = disk.open(HASHES);
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /** What so many pages take in both files. */
    static long bytesFor(int pageCount, int pageSize) {
        return (long) pageCount * (pageSize + Long.BYTES);
    }

    /** Hold it to read pages. A fold then neither writes any nor changes {@link #commit}. */
    Lock lock() {
        return lock;
    }

    /** The version that the file holds; null until the first copy is complete. */
    @Nullable
    Commit commit() {
        return commit;
    }

    /** The journal address up to which the file is current. */
    long foldedEnd() {
        Commit folded = commit();
        return folded == null ? Journal.START : folded.end();
    }

    /** Ends a fold. */
    void reach(Commit target) {
        lock.lock();
        try {
            commit = target;
        } finally {
            lock.unlock();
        }
    }

    /** Fills the buffer with {@code count} pages from {@code first}, as zeros past the file's end. */
    void read(int first, int count, int pageSize, byte[] pages) throws IOException {
        int filled = file.read((first - 1L) * pageSize, pages, 0, count * pageSize);
        Arrays.fill(pages, filled, count * pageSize, (byte) 0);
    }

    /** The stored hashes of those pages. */
    long[] hashes(int first, int count) throws IOException {
        byte[] bytes = new byte[count * Long.BYTES];
        hashFile.read((first - 1L) * Long.BYTES, bytes, 0, bytes.length);
        long[] hashes = new long[count];
        ByteBuffer.wrap(bytes).asLongBuffer().get(hashes);
        return hashes;
    }

    long hash(byte[] pages, int at, int pageSize) {
        return hasher.hashBytesToLong(pages, at, pageSize);
    }

    /** Checks the page that was read to this offset. */
    void verify(int page, int pageSize, byte[] pages, int at, long hash) {
        if (hash != hash(pages, at, pageSize) && !(hash == 0 && Bytes.isZero(pages, at, pageSize))) {
            throw new StoreLostException(
                    disk.directory().toString(), "is damaged at page " + page + " of its base copy");
        }
    }

    /** Adds consecutive pages to a first copy. */
    void fill(int first, int count, int pageSize, byte[] pages) throws IOException {
        write(first, count, pageSize, pages);
        if ((first + count) / (SYNC_BYTES / pageSize) != first / (SYNC_BYTES / pageSize)) {
            sync();
        }
    }

    /** Writes each page that the journal has changed, once and in order. Returns false if it was cancelled. */
    boolean overwrite(Version target, BooleanSupplier cancelled) throws IOException {
        int pageSize = target.pageSize();
        byte[] run = new byte[(int) Math.min(RUN_BYTES, (long) pageSize * target.pageCount())];
        int next = target.nextJournalled(1);
        while (next != 0 && !cancelled.getAsBoolean()) {
            int first = next;
            int count = 0;
            for (;
                    next == first + count && (count + 1) * pageSize <= run.length;
                    next = target.nextJournalled(next + 1)) {
                System.arraycopy(target.read(next), 0, run, count++ * pageSize, pageSize);
            }
            lock.lock();
            try {
                write(first, count, pageSize, run);
            } finally {
                lock.unlock();
            }
        }
        return next == 0;
    }

    private void write(int first, int count, int pageSize, byte[] pages) throws IOException {
        write(
                first,
                pageSize,
                pages,
                IntStream.range(0, count)
                        .mapToLong(i -> hash(pages, i * pageSize, pageSize))
                        .toArray());
    }

    /** Writes as many consecutive pages as there are hashes. */
    void write(int first, int pageSize, byte[] pages, long[] hashes) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(hashes.length * Long.BYTES);
        bytes.asLongBuffer().put(hashes);
        file.write((first - 1L) * pageSize, pages, hashes.length * pageSize);
        hashFile.write((first - 1L) * Long.BYTES, bytes.array(), bytes.capacity());
    }

    long size() throws IOException {
        return file.size() + hashFile.size();
    }

    void resize(int pageCount, int pageSize) throws IOException {
        lock.lock();
        try {
            file.resize((long) pageCount * pageSize);
            hashFile.resize((long) pageCount * Long.BYTES);
        } finally {
            lock.unlock();
        }
    }

    void sync() throws IOException {
        file.sync();
        hashFile.sync();
    }

    @Override
    public void close() throws IOException {
        try (hashFile) {
            file.close();
        }
    }
}
