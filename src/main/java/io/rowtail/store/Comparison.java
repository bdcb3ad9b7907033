package io.rowtail.store;

import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;

/**
 * Finds the pages in which a database file differs from the store's newest version. It reads a page of the store only if
 * the journal has it, or if its hash differs. Not thread-safe.
 */
public final class Comparison {
    private final BaseCopy baseCopy;
    private final Version newest;

    Comparison(BaseCopy baseCopy, Version newest) {
        this.baseCopy = baseCopy;
        this.newest = newest;
    }

    public int pageCount() {
        return newest.pageCount();
    }

    /** Which of {@code count} pages from {@code first} on differ, counted from 0. */
    public BitSet differing(int first, int count, int pageSize, byte[] pages) throws IOException {
        BitSet differing = new BitSet();
        int known = pageSize == newest.pageSize() ? newest.pageCount() - first + 1 : 0;
        known = Math.max(0, Math.min(count, known));
        differing.set(known, count);
        baseCopy.lock().lock();
        try {
            long[] hashes = baseCopy.hashes(first, known);
            for (int i = 0; i < known; i++) {
                int at = i * pageSize;
                boolean inBase = newest.buildsOnBase() && !newest.isJournalled(first + i);
                if (!inBase || hashes[i] != baseCopy.hash(pages, at, pageSize)) {
                    differing.set(i, !Arrays.equals(newest.read(first + i), 0, pageSize, pages, at, at + pageSize));
                }
            }
        } finally {
            baseCopy.lock().unlock();
        }
        return differing;
    }
}
