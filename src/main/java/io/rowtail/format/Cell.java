package io.rowtail.format;

import java.util.Arrays;

/**
 * A row as stored: a record that starts on a b-tree page and may go on in a chain of overflow pages.
 *
 * @param rowid 0 in a WITHOUT ROWID table
 * @param size of the whole record, in bytes
 * @param start where the record starts on the page
 * @param end where the part on the page ends
 * @param overflow the first overflow page, or 0
 */
public record Cell(BtreePage page, long rowid, int size, int start, int end, int overflow) {
    /** Whether both have the same bytes on their pages and point to the same overflow page. */
    public boolean looksLike(Cell other) {
        return size == other.size
                && overflow == other.overflow
                && Arrays.equals(page.bytes, start, end, other.page.bytes, other.start, other.end);
    }

    public OverflowChain chain() {
        return new OverflowChain(this);
    }

    /** Decodes the record's first fields into the array, and returns how many it had of them. */
    public int read(Value[] fields) {
        return (overflow == 0 ? new RecordReader(page, page.bytes, start, end) : reader(size)).read(fields);
    }

    /** Which field takes the most room. Reads only the record's header. */
    public int largestField() {
        return reader(Math.min(size, RecordReader.MAX_HEADER_BYTES)).largestField();
    }

    private RecordReader reader(int length) {
        byte[] record = new byte[length];
        int filled = Math.min(end - start, length);
        System.arraycopy(page.bytes, start, record, 0, filled);
        for (OverflowChain chain = chain(); filled < length; ) {
            filled += chain.copyNext(record, filled);
        }
        return new RecordReader(page, record, 0, length);
    }
}
