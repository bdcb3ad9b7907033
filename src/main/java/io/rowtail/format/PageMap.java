package io.rowtail.format;

import java.util.Arrays;

/** For each page, where in a log its latest version is, or 0. Takes memory only around pages that have one. */
public final class PageMap {
    private static final int CHUNK_BITS = 8;
    private static final int CHUNK_MASK = (1 << CHUNK_BITS) - 1;

    private long[][] chunks = {};
    /** The highest address in each chunk. */
    private long[] newest = {};

    private long prunedTo;

    public long get(int page) {
        int number = page >>> CHUNK_BITS;
        return number < chunks.length && chunks[number] != null ? chunks[number][page & CHUNK_MASK] : 0;
    }

    public void put(int page, long address) {
        int number = page >>> CHUNK_BITS;
        if (number >= chunks.length) {
            chunks = Arrays.copyOf(chunks, number + 1 + number / 2);
            newest = Arrays.copyOf(newest, chunks.length);
        }
        if (chunks[number] == null) {
            chunks[number] = new long[CHUNK_MASK + 1];
        }
        chunks[number][page & CHUNK_MASK] = address;
        newest[number] = Math.max(newest[number], address);
    }

    /** The first page from {@code from} on that has one, or 0. */
    public int next(int from) {
        for (long page = from; page >>> CHUNK_BITS < chunks.length; page++) {
            if (chunks[(int) (page >>> CHUNK_BITS)] == null) {
                page |= CHUNK_MASK;
            } else if (get((int) page) != 0) {
                return (int) page;
            }
        }
        return 0;
    }

    /** Frees the chunks whose versions all lie before the address. Free unless that has risen. */
    public void prune(long address) {
        for (int i = 0; address > prunedTo && i < chunks.length; i++) {
            if (newest[i] < address) {
                chunks[i] = null;
            }
        }
        prunedTo = address;
    }
}
