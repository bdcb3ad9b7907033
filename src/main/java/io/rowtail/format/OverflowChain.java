package io.rowtail.format;

/**
 * Follows a cell's overflow pages (file format, section 1.7). Each is a u32 successor, 0 on the last, and then payload.
 * The chain must end exactly where the cell's size says, which also rules out a cycle.
 */
public final class OverflowChain {
    static final int PAYLOAD_OFFSET = 4;

    private final Image image;
    private int next;
    private int remaining;

    OverflowChain(Cell cell) {
        image = cell.page().image;
        next = cell.overflow();
        remaining = cell.size() - (cell.end() - cell.start());
    }

    /** The number of the next page, or 0 at the end. */
    public int next() {
        return next;
    }

    /** Moves past the next page, and returns it. */
    public byte[] advance() {
        byte[] page = image.pages().page(next);
        int successor = Bytes.i32(page, 0);
        remaining -= image.usableSize() - PAYLOAD_OFFSET;
        if (remaining <= 0 && successor != 0) {
            throw image.corrupt(next, "its overflow chain is longer than the row, or is a cycle");
        }
        next = remaining <= 0 ? 0 : image.pointer(successor, next);
        return page;
    }
}
