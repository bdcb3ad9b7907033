package io.rowtail.store;

/**
 * The pages that were journalled last, so that their next versions can go as deltas. One direct-mapped table of 8 MiB
 * serves all the stores that a thread writes to. Not thread-safe.
 */
public final class RecentPages {
    private static final int BYTES = 8 << 20;

    static final class Entry {
        Object owner = this;
        int page;
        long address;
        /** How many deltas lie between this version and a whole page. */
        int depth;

        byte[] bytes = {};
    }

    private final Entry[] entries = new Entry[slots(4096)];

    /** How many pages of a size fit. A table sized for 4 KiB pages serves every size, larger ones from its front. */
    static int slots(int pageSize) {
        return BYTES / Math.max(4096, pageSize);
    }

    /** The entry in which the page belongs, whatever it holds now. */
    Entry slot(Object owner, int page, int pageSize) {
        int slot = (owner.hashCode() + page) & (slots(pageSize) - 1);
        if (entries[slot] == null) {
            entries[slot] = new Entry();
        }
        return entries[slot];
    }
}
