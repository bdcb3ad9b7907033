package io.rowtail.store;

import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;

/** Finds the pages in which a database file differs from the store's newest version. Not thread-safe. */
public final class Comparison {
    private final BaseCopy baseCopy;
    private final Version newest;

    Comparison(BaseCopy baseCopy, Version newest) {
        this.baseCopy = baseCopy;
        this.newest = newest;
    }

    /** How large a scratch buffer {@link #differing} and {@link Store#copy} need. */
    public static int scratchBytes(int count, int pageSize) {
        return count * BaseCopy.slotBytes(pageSize);
    }

    public int pageCount() {
        return newest.pageCount();
    }

    /** Which of {@code count} pages from {@code first} on differ, counted from 0. */
    public BitSet differing(int first, int count, int pageSize, byte[] pages, byte[] scratch) throws IOException {
        BitSet differing = new BitSet();
        int known = pageSize == newest.pageSize() ? newest.pageCount() - first + 1 : 0;
        known = Math.max(0, Math.min(count, known));
        differing.set(known, count);
        baseCopy.lock().lock();
        try {
            if (newest.buildsOnBase()) {
                baseCopy.read(first, known, pageSize, scratch);
            }
            for (int i = 0; i < known; i++) {
                boolean inBase = newest.buildsOnBase() && !newest.isJournalled(first + i);
                byte[] stored = inBase ? scratch : newest.read(first + i);
                int at = inBase ? i * BaseCopy.slotBytes(pageSize) : 0;
                if (inBase) {
                    baseCopy.verify(first + i, pageSize, scratch, at);
                }
                if (!Arrays.equals(stored, at, at + pageSize, pages, i * pageSize, (i + 1) * pageSize)) {
                    differing.set(i);
                }
            }
        } finally {
            baseCopy.lock().unlock();
        }
        return differing;
    }
}
