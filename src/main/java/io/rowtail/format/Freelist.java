package io.rowtail.format;

import java.util.function.IntConsumer;

/**
 * The list of unused pages (file format, section 1.5). The header names its first trunk page. A trunk is a u32 successor, a
 * u32 count, and that many numbers of leaf pages, whose content means nothing.
 */
public final class Freelist {
    private static final int FIRST_TRUNK = 32;
    private static final int COUNT = 4;
    private static final int LEAVES = 8;

    private Freelist() {}

    /** 0 if there is none. */
    public static int firstTrunk(byte[] firstPage) {
        return Bytes.i32(firstPage, FIRST_TRUNK);
    }

    /** 0 after the last. */
    public static int nextTrunk(byte[] trunk) {
        return Bytes.i32(trunk, 0);
    }

    /** Passes on the leaves of a page that could be a trunk. Nothing in a page says that it is one, so others may pass. */
    public static void forEachLeaf(byte[] buffer, int offset, int pageSize, int pageCount, IntConsumer leaves) {
        int next = Bytes.i32(buffer, offset);
        int count = Bytes.i32(buffer, offset + COUNT);
        if (next < 0 || next > pageCount || count < 0 || count > (pageSize - LEAVES) / Integer.BYTES) {
            return;
        }
        for (int i = 0; i < count; i++) {
            int leaf = Bytes.i32(buffer, offset + LEAVES + i * Integer.BYTES);
            if (leaf > 1 && leaf <= pageCount) {
                leaves.accept(leaf);
            }
        }
    }
}
