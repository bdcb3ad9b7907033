package io.rowtail.store;

import io.rowtail.format.PageMap;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the latest version of a page, so that a {@link JournalWriter} can write the next one as a delta from it. It looks
 * in the cache first, and then on disk. What it reads from disk it caches, since the decoder will soon need it as a
 * before image. Not thread-safe.
 *
 * <p>From disk it reads a whole page and at most one delta. To stay within that the next time, the new delta then
 * includes the old one, and so also applies directly to the whole page.
 */
final class DeltaBaseFinder {
    /** The longest chain of deltas, which bounds the reads that rebuilding a page can take. */
    static final int MAX_DEPTH = 64;

    private static final byte[] NO_DELTA = {};

    /**
     * The latest version of a page, and how to journal a delta from it.
     *
     * @param previous the address of the record that the new delta applies to
     * @param earlierDelta the changes from that record to this version, with which the new delta must begin
     * @param depth how many deltas will lie between the new version and a whole page
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record DeltaBase(byte[] bytes, long previous, byte[] earlierDelta, int depth) {}

    private final BaseCopy baseCopy;
    private final Journal journal;
    private final PageCache cache;
    private final PageReader reader;
    private final int pageSize;
    private final PageMap addresses = new PageMap();

    /** The first address that this has been told of. Until earlier records are folded, any base page may be stale. */
    private final long since;

    DeltaBaseFinder(BaseCopy baseCopy, Journal journal, PageCache cache, int pageSize, long since) {
        this.baseCopy = baseCopy;
        this.journal = journal;
        this.cache = cache;
        this.pageSize = pageSize;
        this.since = since;
        reader = new PageReader(baseCopy, journal, cache, true, null);
    }

    void journalled(int page, long address) {
        addresses.put(page, address);
    }

    /** Null if the page is unknown, or if finding it would mean waiting or reading a chain of deltas. */
    @Nullable
    DeltaBase find(int number, BooleanSupplier mayRead) throws IOException {
        Commit base = baseCopy.commit(); // Read once, since a fold may move it meanwhile.
        long folded = base == null ? Journal.START : base.end();
        long journalled = addresses.get(number);
        if (journalled < folded && (base == null || !isCurrent(base, number))) {
            return null;
        }
        long address = Math.max(Journal.START, journalled);
        PageCache.Entry cached = cache.get(number, PageCache.version(address, folded));
        if (cached != null && cached.depth() < MAX_DEPTH) {
            return new DeltaBase(cached.bytes(), address, NO_DELTA, cached.depth() + 1);
        }
        if (address >= journal.end()
                || !mayRead.getAsBoolean()
                || !baseCopy.lock().tryLock()) {
            return null;
        }
        try {
            DeltaBase found = read(number, address, null);
            if (found != null) {
                cache.put(number, PageCache.version(address, baseCopy.foldedEnd()), found.bytes, 1);
            }
            return found;
        } finally {
            baseCopy.lock().unlock();
        }
    }

    private boolean isCurrent(Commit base, int page) {
        return base.end() >= since && base.pageSize() == pageSize && page <= base.pageCount();
    }

    private @Nullable DeltaBase read(int number, long address, byte @Nullable [] delta) throws IOException {
        byte[] bytes;
        if (address < baseCopy.foldedEnd()) {
            bytes = reader.base(number, pageSize);
        } else {
            JournalRecord record = reader.record(address, number, pageSize);
            bytes = record.copyPayload();
            if (record.previous() != 0) {
                return delta == null ? read(number, record.previous(), bytes) : null;
            }
        }
        byte[] earlier = delta == null ? NO_DELTA : delta;
        return PageDelta.apply(earlier, bytes) ? new DeltaBase(bytes, address, earlier, 1) : null;
    }

    /** Frees what only a busy store needs. */
    void rest() {
        reader.rest();
        addresses.prune(baseCopy.foldedEnd());
    }
}
