package io.rowtail.store;

import org.jspecify.annotations.Nullable;

/**
 * One store's share of the pages that were journalled or rebuilt last. They take 8 MiB in the whole JVM, or up to 24
 * where page sizes are mixed. They lie in a ring, and a sparse table of hints says where. Entries are immutable and name
 * themselves, so threads can race unharmed.
 */
final class PageCache {
    /** @param depth how many deltas lie between this version and a whole page, or more */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Entry(Object owner, int page, long version, byte[] bytes, int depth) {}

    private static final int BYTES = 8 << 20;
    /** Smaller pages take this much of the ring too, and larger ones use only its front. */
    private static final int SLOT_BYTES = 4096;

    private static final int HINT_BITS = 16;
    private static final @Nullable Entry[] RING = new Entry[BYTES / SLOT_BYTES];
    private static final char[] HINTS = new char[1 << HINT_BITS];
    private static int puts;

    private volatile Object owner = new Object();

    /** What to call the version at a journal address. A page of the base can change with a fold, so that names it. */
    static long version(long address, long folded) {
        return address < folded ? -folded : address;
    }

    @Nullable
    Entry get(int page, long version) {
        Entry entry = RING[HINTS[hint(page, version)]];
        return entry != null && entry.version == version && entry.page == page && entry.owner == owner ? entry : null;
    }

    void put(int page, long version, byte[] bytes, int depth) {
        int slot = puts++ & (BYTES / Math.max(SLOT_BYTES, bytes.length) - 1);
        RING[slot] = new Entry(owner, page, version, bytes, depth);
        HINTS[hint(page, version)] = (char) slot;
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
