package io.rowtail.store;

import org.jspecify.annotations.Nullable;

/**
 * Rebuilt pages, 8 MiB for the whole JVM. A page has two slots, for its versions before and after a commit. Entries are
 * immutable, so threads can race on the table unharmed.
 */
final class PageCache {
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Entry(Object owner, int page, long version, byte[] bytes) {}

    private static final @Nullable Entry[] ENTRIES = new Entry[RecentPages.slots(4096)];

    private final Object owner = new Object();

    byte @Nullable [] get(int page, int pageSize, long version) {
        int slot = slot(page, pageSize);
        for (int way = slot; way <= slot + 1; way++) {
            Entry entry = ENTRIES[way];
            if (entry != null && entry.version == version && entry.page == page && entry.owner == owner) {
                return entry.bytes;
            }
        }
        return null;
    }

    void put(int page, long version, byte[] bytes) {
        int slot = slot(page, bytes.length);
        ENTRIES[slot + 1] = ENTRIES[slot];
        ENTRIES[slot] = new Entry(owner, page, version, bytes);
    }

    private int slot(int page, int pageSize) {
        return 2 * (owner.hashCode() + page) & (RecentPages.slots(pageSize) - 1);
    }
}
