package io.rowtail.store;

import io.rowtail.SharedFile;
import io.rowtail.format.Bytes;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The file {@code base}: the database's pages in order, each followed by its CRC-32C XOR its number. A page that SQLite
 * allocated but never wrote is all zeros, checksum included.
 */
class BaseCopy implements Closeable {
    static final String NAME = "base";

    private static final int CHECKSUM_BYTES = 4;
    private static final int FILL_SYNC_BYTES = 64 << 20;
    private static final int RUN_BYTES = 256 << 10;

    private final Disk disk;
    private final SharedFile file;
    private final Lock lock = new ReentrantLock();
    private volatile @Nullable Commit commit;

    BaseCopy(Disk disk, @Nullable Commit commit) throws IOException {
        this.disk = disk;
        this.commit = commit;
        file = disk.open(NAME);
    }

    static int slotBytes(int pageSize) {
        return pageSize + CHECKSUM_BYTES;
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

    /** Fills the buffer with the slots of {@code count} pages from {@code first}, as zeros past the file's end. */
    void read(int first, int count, int pageSize, byte[] slots) throws IOException {
        int slot = slotBytes(pageSize);
        int filled = file.read((first - 1L) * slot, slots, 0, count * slot);
        Arrays.fill(slots, filled, count * slot, (byte) 0);
    }

    /** Checks the slot that was read to this offset. */
    void verify(int page, int pageSize, byte[] slots, int at) {
        int end = at + slotBytes(pageSize);
        if (Bytes.i32(slots, at + pageSize) != checksum(page, slots, at, pageSize)
                && !Arrays.equals(slots, at, end - 1, slots, at + 1, end)) {
            throw new StoreLostException(
                    disk.directory().toString(), "is damaged at page " + page + " of its base copy");
        }
    }

    /** Adds consecutive pages to a first copy. */
    void fill(int first, int count, int pageSize, byte[] pages, byte[] slots) throws IOException {
        for (int i = 0; i < count; i++) {
            System.arraycopy(pages, i * pageSize, slots, i * slotBytes(pageSize), pageSize);
        }
        write(first, count, pageSize, slots);
        // A large backlog of unwritten data would stall the application's own writes to this disk.
        if ((first + count) / (FILL_SYNC_BYTES / pageSize) != first / (FILL_SYNC_BYTES / pageSize)) {
            sync();
        }
    }

    /** Writes each page that the journal has changed, once and in order. Returns false if it was cancelled. */
    boolean overwrite(Version target, BooleanSupplier cancelled) throws IOException {
        int pageSize = target.pageSize();
        int slot = slotBytes(pageSize);
        byte[] run = new byte[(int) Math.min(RUN_BYTES, (long) slot * target.pageCount())];
        int next = target.nextJournalled(1);
        while (next != 0 && !cancelled.getAsBoolean()) {
            int first = next;
            int count = 0;
            for (; next == first + count && (count + 1) * slot <= run.length; next = target.nextJournalled(next + 1)) {
                System.arraycopy(target.read(next), 0, run, count++ * slot, pageSize);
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

    /** Writes pages that lie in the buffer a slot apart, after filling in their checksums. */
    private void write(int first, int count, int pageSize, byte[] slots) throws IOException {
        int slot = slotBytes(pageSize);
        for (int i = 0; i < count; i++) {
            Bytes.put32(slots, i * slot + pageSize, checksum(first + i, slots, i * slot, pageSize));
        }
        file.write((first - 1L) * slot, slots, count * slot);
    }

    private static int checksum(int page, byte[] bytes, int offset, int pageSize) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, offset, pageSize);
        return (int) crc.getValue() ^ page;
    }

    long size() throws IOException {
        return file.size();
    }

    void resize(int pageCount, int pageSize) throws IOException {
        lock.lock();
        try {
            file.resize((long) pageCount * slotBytes(pageSize));
        } finally {
            lock.unlock();
        }
    }

    void sync() throws IOException {
        file.sync();
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
