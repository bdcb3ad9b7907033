package io.rowtail.format;

/**
 * SQLite's variable-length integer (file format, section 1.6): up to eight bytes of seven bits, high bit set on all but
 * the last, then a ninth of eight bits.
 */
final class Varint {
    private static final int MAX_BYTES = 9;

    private Varint() {}

    /** The offset after the varint, which is past {@code limit} if the varint is cut short. */
    static int end(byte[] bytes, int offset, int limit) {
        int at = offset;
        while (at < limit && bytes[at] < 0 && at - offset < MAX_BYTES - 1) {
            at++;
        }
        return at + 1;
    }

    /** The value of the varint that {@link #end} delimited. */
    static long read(byte[] bytes, int offset, int end) {
        long value = 0;
        for (int at = offset; at < end; at++) {
            value = at - offset == MAX_BYTES - 1 ? value << 8 | (bytes[at] & 0xff) : value << 7 | (bytes[at] & 0x7f);
        }
        return value;
    }
}
