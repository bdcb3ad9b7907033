package io.rowtail.format;

import java.util.Arrays;

/**
 * A b-tree page (file format, section 1.6): a type byte, a cell count at offset 3, on interior pages the right-most
 * child at offset 8, then the two-byte offsets of the cells in key order. On page 1 all that follows the file's header.
 *
 * <p>A cell is: the left child (interior pages), the payload's size (all but table interior pages), the rowid (table
 * pages), the start of the payload, and the first overflow page if the payload goes on. Free space is not checked.
 */
public final class BtreePage {
    private static final int INDEX_INTERIOR = 2;
    private static final int TABLE_INTERIOR = 5;
    private static final int INDEX_LEAF = 10;
    private static final int TABLE_LEAF = 13;
    private static final int CELL_COUNT = 3;
    private static final int RIGHT_CHILD = 8;
    private static final int POINTER_BYTES = 4;

    final Image image;
    final byte[] bytes;
    private final int number;
    private final int type;
    private final int header;
    private final int offsets;
    private final int cellCount;
    private final int maxLocal;

    BtreePage(Image image, int number, byte[] bytes) {
        this.image = image;
        this.number = number;
        this.bytes = bytes;
        header = number == 1 ? DatabaseHeader.SIZE : 0;
        type = bytes[header];
        if (type != TABLE_LEAF && type != TABLE_INTERIOR && type != INDEX_LEAF && type != INDEX_INTERIOR) {
            throw corrupt("it should be a b-tree page, but its type is " + (type & 0xff));
        }
        offsets = header + (isLeaf() ? RIGHT_CHILD : RIGHT_CHILD + POINTER_BYTES);
        cellCount = Bytes.u16(bytes, header + CELL_COUNT);
        if (offsets + 2 * cellCount > image.usableSize()) {
            throw corrupt("%d cells cannot fit in %d bytes".formatted(cellCount, image.usableSize()));
        }
        maxLocal = hasRowids() ? image.usableSize() - 35 : (image.usableSize() - 12) * 64 / 255 - 23;
    }

    public int number() {
        return number;
    }

    public boolean isLeaf() {
        return type >= INDEX_LEAF;
    }

    /** False in indexes and WITHOUT ROWID tables. */
    public boolean hasRowids() {
        return type == TABLE_LEAF || type == TABLE_INTERIOR;
    }

    /** How many cells hold a record. Those on a rowid table's interior pages only guide searches. */
    public int rowCount() {
        return type == TABLE_INTERIOR ? 0 : cellCount;
    }

    public int childCount() {
        return isLeaf() ? 0 : cellCount + 1;
    }

    public int child(int index) {
        int at = index == cellCount ? header + RIGHT_CHILD : cellOffset(index);
        return image.pointer(Bytes.i32(bytes, at), number);
    }

    /** The first cell's rowid. Only a root can be without cells. */
    public long firstRowid() {
        if (cellCount == 0) {
            throw corrupt("it has no cells");
        }
        return rowid(0);
    }

    /** A cell's rowid, on an interior page too. */
    public long rowid(int index) {
        int at = isLeaf() ? varintEnd(sizeOffset(index)) : sizeOffset(index);
        return Varint.read(bytes, at, varintEnd(at));
    }

    /** The first cell from {@code from} on whose payload goes on in overflow pages, or {@link #rowCount}. */
    public int nextOverflowing(int from) {
        // The first two bytes of any larger size are either above these, or both have the high bit set.
        int fits = maxLocal < 0x80 ? (maxLocal << 8) | 0xff : 0x8000 | ((maxLocal << 1) & 0x7f00) | (maxLocal & 0x7f);
        int index = from;
        for (int count = rowCount(); index < count; index++) {
            int sizeAt = sizeOffset(index);
            int start = sizeAt < bytes.length - 1 ? Bytes.u16(bytes, sizeAt) : 0xffff;
            if ((start > fits || (start & 0x8080) == 0x8080)
                    && Long.compareUnsigned(Varint.read(bytes, sizeAt, varintEnd(sizeAt)), maxLocal) > 0) {
                break;
            }
        }
        return index;
    }

    /** Whether the pages alone show that both have the same rows, which they cannot where a row overflows. */
    public boolean hasRowsOf(BtreePage other) {
        return image.readsLike(other.image) && Arrays.equals(bytes, other.bytes) && nextOverflowing(0) == rowCount();
    }

    /** How many cells in a row, from these on, are the same on two leaves and have no overflow pages. */
    public int sameCells(int from, BtreePage other, int otherFrom) {
        int most = isLeaf() && type == other.type ? Math.min(cellCount - from, other.cellCount - otherFrom) : 0;
        int usable = image.usableSize();
        int count = 0;
        for (; count < most; count++) {
            int at = cellOffset(from + count);
            int otherAt = other.cellOffset(otherFrom + count);
            int sizeEnd = varintEnd(at);
            long size = Varint.read(bytes, at, sizeEnd);
            int length = (type == TABLE_LEAF ? varintEnd(sizeEnd) : sizeEnd) - at + (int) size;
            if (size < 0
                    || size > maxLocal
                    || Math.max(at, otherAt) + length > usable
                    || !Arrays.equals(bytes, at, at + length, other.bytes, otherAt, otherAt + length)) {
                break;
            }
        }
        return count;
    }

    /** A cell below {@link #rowCount}. */
    public Cell cell(int index) {
        int sizeAt = sizeOffset(index);
        int rowidAt = varintEnd(sizeAt);
        int start = type == TABLE_LEAF ? varintEnd(rowidAt) : rowidAt;
        long size = Varint.read(bytes, sizeAt, rowidAt);
        if (size < 0 || size > Integer.MAX_VALUE || size > (long) image.pages().pageCount() * image.usableSize()) {
            throw corrupt(
                    "cell %d claims %s bytes, more than the file holds".formatted(index, Long.toUnsignedString(size)));
        }
        int end = start + localSize((int) size);
        boolean overflows = size > maxLocal;
        if (end + (overflows ? POINTER_BYTES : 0) > image.usableSize()) {
            throw corrupt("cell %d ends at byte %d; only %d are usable".formatted(index, end, image.usableSize()));
        }
        int overflow = overflows ? image.pointer(Bytes.i32(bytes, end), number) : 0;
        return new Cell(this, Varint.read(bytes, rowidAt, start), (int) size, start, end, overflow);
    }

    public CorruptDatabaseException corrupt(String problem) {
        return image.corrupt(number, problem);
    }

    private int localSize(int size) {
        if (size <= maxLocal) {
            return size;
        }
        int minLocal = (image.usableSize() - 12) * 32 / 255 - 23;
        int surplus = minLocal + (size - minLocal) % (image.usableSize() - POINTER_BYTES);
        return surplus <= maxLocal ? surplus : minLocal;
    }

    private int sizeOffset(int index) {
        return cellOffset(index) + (isLeaf() ? 0 : POINTER_BYTES);
    }

    private int cellOffset(int index) {
        int offset = Bytes.u16(bytes, offsets + 2 * index);
        // Every cell takes at least four bytes.
        if (offset < offsets + 2 * cellCount || offset > image.usableSize() - POINTER_BYTES) {
            throw corrupt("cell %d starts at byte %d, outside the content area".formatted(index, offset));
        }
        return offset;
    }

    private int varintEnd(int offset) {
        int end = Varint.end(bytes, offset, image.usableSize());
        if (end > image.usableSize()) {
            throw corrupt("a cell runs off the end of the page");
        }
        return end;
    }
}
