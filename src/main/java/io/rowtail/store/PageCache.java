package io.rowtail.store;

import org.jspecify.annotations.Nullable;

/** One store's view of a {@link Ring}, which keeps the pages that were journalled or rebuilt last. Thread-safe. */
final class PageCache {
    /** @param depth how many deltas lie between this version and a whole page, or more */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Entry(Object owner, int page, long version, byte[] bytes, int depth) {}

    /**
     * The pages of many stores, each new one in place of the oldest. They take 8 MiB, or up to 24 where page sizes are
     * mixed. A sparse table of hints says where each may be. There is no lock: entries are immutable and a reader checks
     * that it has the right one, so a race can only cause a miss.
     */
    static final class Ring {
        private static final int BYTES = 8 << 20;
        /** Smaller pages take this much of the ring too, and larger ones use only its front. */
        private static final int SLOT_BYTES = 4096;

        private final @Nullable Entry[] slots = new Entry[BYTES / SLOT_BYTES];
        private final char[] hints = new char[1 << HINT_BITS];
        private int puts;

        private @Nullable Entry get(int hint) {
            return slots[hints[hint]];
        }

        private void put(int hint, Entry entry) {
            int slot = puts++ & (BYTES / Math.max(SLOT_BYTES, entry.bytes.length) - 1);
            slots[slot] = entry;
            hints[hint] = (char) slot;
        }

        private void clear(int hint) {
            slots[hints[hint]] = null;
        }
    }

    private static final int HINT_BITS = 16;

    private final Ring ring;
    private volatile Object owner = new Object();

    PageCache(Ring ring) {
        this.ring = ring;
    }

    /** The key of a page's version: its journal address or, once that is folded, minus the end of the folded part. */
    static long version(long address, long folded) {
        return address < folded ? -folded : address;
    }

    @Nullable
    Entry get(int page, long version) {
        Entry entry = ring.get(hint(page, version));
        return entry != null && entry.version == version && entry.page == page && entry.owner == owner ? entry : null;
    }

    void put(int page, long version, byte[] bytes, int depth) {
        ring.put(hint(page, version), new Entry(owner, page, version, bytes, depth));
    }

    void remove(int page, long version) {
        if (get(page, version) != null) {
            ring.clear(hint(page, version));
        }
    }

    /** Call it when the journal is cut back, since its addresses then come to mean other pages. */
    void clear() {
        owner = new Object();
    }

    private int hint(int page, long version) {
        long hash = (version * 31 + page + hashCode()) * 0x9E37_79B9_7F4A_7C15L;
        return (int) (hash >>> (Long.SIZE - HINT_BITS));
    }
}
