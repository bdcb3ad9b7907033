package io.rowtail.store;

import io.rowtail.format.PageMap;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds a page's newest version for a {@link JournalWriter}, so that the next can go as a delta. One that has to be read
 * back is left in the cache, where the decoder is about to look for it. Not thread-safe.
 */
final class Newest {
    /** Bounds the reads that rebuilding a page can take. */
    static final int MAX_DEPTH = 64;

    private static final byte[] NO_DELTA = {};

    /**
     * A page, and how a delta on it is journalled. A page that was read back has its last delta repeated, so that two
     * reads will rebuild it the next time too.
     *
     * @param previous the address of the record that the new one changes
     * @param repeated what the new delta begins with
     * @param depth how many deltas then lie between the new version and a whole page
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Page(byte[] bytes, long previous, byte[] repeated, int depth) {}

    private final Store store;
    private final int pageSize;
    /** Records before this address are unknown here, so the base is of no use until it has them. */
    private final long since;

    private final PageMap addresses = new PageMap();
    private final PageReader reader;

    Newest(Store store, int pageSize, long since) {
        this.store = store;
        this.pageSize = pageSize;
        this.since = since;
        reader = new PageReader(store, true, null);
    }

    void journalled(int page, long address) {
        addresses.put(page, address);
    }

    /** Null if the page is unknown, or if finding it would mean waiting or reading a chain of deltas. */
    @Nullable
    Page find(int number, BooleanSupplier mayRead) throws IOException {
        Commit base = store.isReady() ? store.base() : null; // Read once, since a fold may move it meanwhile.
        long folded = base == null ? Journal.START : base.end();
        long journalled = addresses.get(number);
        if (journalled < folded && (base == null || !isCurrent(base, number))) {
            return null;
        }
        long address = Math.max(Journal.START, journalled);
        PageCache.Entry cached = store.cache().get(number, PageCache.version(address, folded));
        if (cached != null && cached.depth() < MAX_DEPTH) {
            return new Page(cached.bytes(), address, NO_DELTA, cached.depth() + 1);
        }
        if (address >= store.journal().end() || !mayRead.getAsBoolean() || !store.pageLock.tryLock()) {
            return null;
        }
        try {
            Page page = read(number, address, null);
            if (page != null) {
                store.cache().put(number, PageCache.version(address, store.foldedEnd()), page.bytes, 1);
            }
            return page;
        } finally {
            store.pageLock.unlock();
        }
    }

    private boolean isCurrent(Commit base, int page) {
        return base.end() >= since && base.pageSize() == pageSize && page <= base.pageCount();
    }

    private @Nullable Page read(int number, long address, byte @Nullable [] delta) throws IOException {
        byte[] bytes;
        if (address < store.foldedEnd()) {
            bytes = reader.base(number, pageSize);
        } else {
            JournalRecord record = reader.record(address, number, pageSize);
            bytes = record.copyPayload();
            if (record.previous() != 0) {
                return delta == null ? read(number, record.previous(), bytes) : null;
            }
        }
        byte[] repeated = delta == null ? NO_DELTA : delta;
        return PageDelta.apply(repeated, bytes) ? new Page(bytes, address, repeated, 1) : null;
    }

    /** Frees what only a busy store needs. */
    void rest() {
        reader.rest();
        addresses.prune(store.foldedEnd());
    }
}
