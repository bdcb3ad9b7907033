package io.rowtail.store;

import io.rowtail.format.Bytes;
import java.util.Arrays;

/**
 * The changed ranges of a page, each a u16 offset, a u16 length and the new bytes. They overwrite and do not depend on
 * what was there, so applying a page's deltas again over a half-written copy still ends at the right page.
 */
final class PageDelta {
    private static final int RANGE_HEADER = 4;
    private static final int WORD = Long.BYTES;

    private PageDelta() {}

    /** Writes an earlier delta and then the one between two pages. Returns the length, or -1 if it would be large. */
    static int write(byte[] old, byte[] page, byte[] earlier, byte[] out, int offset) {
        int size = page.length;
        int length = earlier.length;
        System.arraycopy(earlier, 0, out, offset, length);
        int at = 0;
        for (int skip = 0; (skip = Arrays.mismatch(old, at, size, page, at, size)) >= 0; ) {
            int start = at + skip / WORD * WORD;
            at = start + WORD;
            while (at < size && Bytes.i64(old, at) != Bytes.i64(page, at)) {
                at += WORD;
            }
            if (length + RANGE_HEADER + at - start > size / 2) {
                return -1;
            }
            Bytes.put16(out, offset + length, start);
            Bytes.put16(out, offset + length + 2, at - start);
            System.arraycopy(page, start, out, offset + length + RANGE_HEADER, at - start);
            length += RANGE_HEADER + at - start;
        }
        return length;
    }

    /** Changes the page in place. Returns false if the delta does not fit it. */
    static boolean apply(byte[] delta, byte[] page) {
        int at = 0;
        int end = delta.length;
        while (at + RANGE_HEADER <= end) {
            int start = Bytes.u16(delta, at);
            int count = Bytes.u16(delta, at + 2);
            at += RANGE_HEADER;
            if (at + count > end || start + count > page.length) {
                return false;
            }
            System.arraycopy(delta, at, page, start, count);
            at += count;
        }
        return at == end;
    }
}
