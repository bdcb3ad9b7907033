package io.rowtail.format;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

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
    private static final int COMPARED_BYTES = 64 << 10;

    /** Whether both have the same bytes on their pages and point to the same overflow page. */
    public boolean looksLike(Cell other) {
        return size == other.size
                && overflow == other.overflow
                && Arrays.equals(page.bytes, start, end, other.page.bytes, other.start, other.end);
    }

    public OverflowChain chain() {
        return new OverflowChain(this);
    }

    /** Whether both records have the same bytes, on whatever pages. It holds neither whole. */
    public boolean hasRecordOf(Cell other) {
        if (size != other.size) {
            return false;
        }
        RecordStream ours = new RecordStream(this);
        RecordStream theirs = new RecordStream(other);
        for (int left = size; left > 0; left -= COMPARED_BYTES) {
            int count = Math.min(left, COMPARED_BYTES);
            if (!Arrays.equals(ours.take(count), theirs.take(count))) {
                return false;
            }
        }
        return true;
    }

    /** Decodes the record's first fields into the array, and returns how many it had of them. */
    public int read(Value[] fields) {
        return (overflow == 0 ? new RecordReader(this, page.bytes, start, end) : reader(size)).read(fields);
    }

    /** Decodes one field without holding the others. Null if the record lacks it, or it is larger than the limit. */
    public @Nullable Value readField(int field, long maxBytes) {
        return header().readField(field, maxBytes);
    }

    /** Which field takes the most room. Reads only the record's header. */
    public int largestField() {
        return header().largestField();
    }

    /** The row as an error names it. */
    public String describe() {
        return page.hasRowids() ? "the row with rowid " + rowid : "a row";
    }

    private RecordReader header() {
        return reader(Math.min(size, RecordReader.MAX_HEADER_BYTES));
    }

    private RecordReader reader(int length) {
        return new RecordReader(this, new RecordStream(this).take(length), 0, length);
    }
}
