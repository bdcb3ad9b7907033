package io.rowtail.format;

/** A cell's record from its start to its end, of which only a page is held at a time. */
final class RecordStream {
    private final OverflowChain chain;
    private final int usableSize;
    private byte[] page;
    private int at;
    private int end;

    RecordStream(Cell cell) {
        chain = cell.chain();
        usableSize = cell.page().image.usableSize();
        page = cell.page().bytes;
        at = cell.start();
        end = cell.end();
    }

    /** The next bytes, which the record must have. */
    byte[] take(int length) {
        byte[] bytes = new byte[length];
        for (int filled = 0; filled < length; ) {
            int count = advance(length - filled);
            System.arraycopy(page, at - count, bytes, filled, count);
            filled += count;
        }
        return bytes;
    }

    void skip(int length) {
        for (int left = length; left > 0; ) {
            left -= advance(left);
        }
    }

    /** Moves on within one page, and returns how far. */
    private int advance(int most) {
        if (at == end) {
            page = chain.advance();
            at = OverflowChain.PAYLOAD_OFFSET;
            end = usableSize;
        }
        int count = Math.min(most, end - at);
        at += count;
        return count;
    }
}
