package io.rowtail.live.rollback;

import io.rowtail.format.Bytes;
import io.rowtail.format.Freelist;
import io.rowtail.format.PageMap;
import io.rowtail.support.SharedFile;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;

/**
 * One transaction's {@code -journal} file (file format, section 3), which has each page as it was before the transaction
 * changed it. It is a series of segments, each starting at a multiple of the sector size.
 *
 * <pre>
 * header   0  magic; zeros until the segment is synced
 *          8  number of records; 0 until then, and all ones if it is never synced
 *         12  nonce
 *         16  the database's size in pages before the transaction
 *         20  sector size, to which the header is padded
 *         24  page size
 * record      page number, page, checksum: the nonce plus every 200th byte
 * </pre>
 *
 * It is read while it grows, so a record counts as soon as its checksum is right. Not thread-safe.
 */
public final class RollbackJournal implements Closeable {
    private static final long MAGIC = 0xd9d505f9_20a163d7L;
    private static final int HEADER_BYTES = 28;
    private static final int RECORDS = 8;
    private static final int NONCE = 12;
    private static final int ORIGINAL_PAGES = 16;
    private static final int SECTOR_SIZE = 20;
    private static final int PAGE_SIZE = 24;
    private static final int MIN_SECTOR_SIZE = 32;
    private static final int MAX_SECTOR_SIZE = 65536;
    private static final int CHECKSUM_STRIDE = 200;

    private final SharedFile file;
    private final int pageSize;
    private final PageMap offsets = new PageMap();
    private final BitSet freePages = new BitSet();
    private boolean hasBegun;
    private int firstNonce;
    private int originalPages;
    private int sectorSize;
    private long segment;
    private int nonce;
    private int recordsInSegment;

    public RollbackJournal(SharedFile file, int pageSize) {
        this.file = file;
        this.pageSize = pageSize;
    }

    /**
     * Whether the file holds a transaction, and the same one as before. One that SQLite keeps for the next transaction is
     * emptied, or has its header cleared.
     */
    public boolean hasTransaction() throws IOException {
        byte[] header = header(0);
        int sector = Bytes.i32(header, SECTOR_SIZE);
        if (Bytes.i32(header, PAGE_SIZE) != pageSize
                || Bytes.i32(header, ORIGINAL_PAGES) < 0
                || sector < MIN_SECTOR_SIZE
                || sector > MAX_SECTOR_SIZE) {
            return false;
        }
        if (!hasBegun) {
            hasBegun = true;
            firstNonce = Bytes.i32(header, NONCE);
            nonce = firstNonce;
            originalPages = Bytes.i32(header, ORIGINAL_PAGES);
            sectorSize = sector;
        }
        return Bytes.i32(header, NONCE) == firstNonce;
    }

    /** Whether {@link #hasTransaction} has ever been true. */
    public boolean hasBegun() {
        return hasBegun;
    }

    /** Reads up to so many more records, and returns whether it came to the end of what has been written. */
    public boolean readOn(int mostRecords) throws IOException {
        byte[] record = new byte[hasBegun ? pageSize + 2 * Integer.BYTES : 0];
        for (int read = 0; hasBegun && read < mostRecords; read++) {
            long offset = segment + sectorSize + (long) recordsInSegment * record.length;
            if (file.read(offset, record, 0, record.length) == record.length && isValid(record)) {
                add(record, offset);
            } else if (!enterNextSegment(offset)) {
                return true;
            }
        }
        return !hasBegun;
    }

    private boolean isValid(byte[] record) {
        int sum = nonce;
        for (int at = pageSize - CHECKSUM_STRIDE; at > 0; at -= CHECKSUM_STRIDE) {
            sum += record[Integer.BYTES + at] & 0xff;
        }
        int page = Bytes.i32(record, 0);
        return page > 0 && page <= originalPages && sum == Bytes.i32(record, Integer.BYTES + pageSize);
    }

    private void add(byte[] record, long offset) {
        int page = Bytes.i32(record, 0);
        if (!has(page)) {
            offsets.put(page, offset + Integer.BYTES);
            Freelist.forEachLeaf(record, Integer.BYTES, pageSize, originalPages, freePages::set);
        }
        recordsInSegment++;
    }

    /** Only a synced segment has a successor. Otherwise the bytes there are a record that is still being written. */
    private boolean enterNextSegment(long end) throws IOException {
        byte[] current = header(segment);
        if (Bytes.i64(current, 0) != MAGIC || Bytes.i32(current, RECORDS) != recordsInSegment) {
            return false;
        }
        long start = (end + sectorSize - 1) / sectorSize * sectorSize;
        byte[] next = header(start);
        // In a journal that is reused, SQLite spoils the first byte of an earlier transaction's header there.
        if ((Bytes.i64(next, 0) != MAGIC && Bytes.i64(next, 0) != 0)
                || !Arrays.equals(next, ORIGINAL_PAGES, HEADER_BYTES, current, ORIGINAL_PAGES, HEADER_BYTES)) {
            return false;
        }
        segment = start;
        nonce = Bytes.i32(next, NONCE);
        recordsInSegment = 0;
        return true;
    }

    private byte[] header(long offset) throws IOException {
        byte[] header = new byte[HEADER_BYTES];
        file.read(offset, header, 0, HEADER_BYTES);
        return header;
    }

    public boolean isEmpty() throws IOException {
        return file.size() == 0;
    }

    public int originalPages() {
        return originalPages;
    }

    public boolean has(int page) {
        return offsets.get(page) != 0;
    }

    /** Reads a page that it {@link #has}. */
    public void read(int page, byte[] buffer, int offset) throws IOException {
        file.read(offsets.get(page), buffer, offset, pageSize);
    }

    /** A new set of the pages that it has. */
    public BitSet pages() {
        BitSet pages = new BitSet();
        for (int page = offsets.next(1); page != 0; page = offsets.next(page + 1)) {
            pages.set(page);
        }
        return pages;
    }

    /**
     * The free pages that the transaction may have taken. SQLite overwrites those without saving them, but it saves the
     * page of the freelist that named them.
     */
    BitSet freePages() {
        return freePages;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
