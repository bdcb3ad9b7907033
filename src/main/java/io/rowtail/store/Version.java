package io.rowtail.store;

import io.rowtail.format.PageMap;
import io.rowtail.format.PageSource;
import java.io.IOException;

/**
 * The database after one commit: the base, overlaid with the journal up to there. A page is rebuilt only when it is
 * asked for. Not thread-safe, and good until a fold passes the commit.
 */
final class Version implements PageSource {
    private final Store store;
    private final PageReader reader;
    private final PageMap addresses = new PageMap();
    private Commit commit;
    /** Where the page size last changed. Earlier records, and a base from before then, mean nothing. */
    private long start;

    Version(Store store, PageReader reader, Commit base) {
        this.store = store;
        this.reader = reader;
        commit = base;
    }

    /** Reads the journal from the base to the durable commit with this number. */
    static Version at(Store store, Commit base, long number, boolean verify) {
        Version version = new Version(store, new PageReader(store, verify, null), base);
        JournalCursor cursor = new JournalCursor(store.journal(), base.end());
        while (version.commit.number() < number) {
            long address = cursor.address();
            JournalRecord record = cursor.nextDurable();
            if (record.page() == 0) {
                version.reach(record.commit());
            } else {
                version.put(record.page(), address);
            }
        }
        return version;
    }

    Commit commit() {
        return commit;
    }

    /** Where the page was last journalled, or 0. */
    long address(int page) {
        return addresses.get(page);
    }

    void put(int page, long address) {
        addresses.put(page, address);
    }

    /** Moves to the next commit, whose pages have been put. */
    void reach(Commit next) {
        start = next.pageSize() != commit.pageSize() ? commit.end() : start;
        commit = next;
        addresses.prune(store.foldedEnd());
    }

    /** The first page from {@code from} on that the journal has changed, or 0. */
    int nextJournalled(int from) {
        int page = addresses.next(from);
        return page <= pageCount() ? page : 0;
    }

    boolean isJournalled(int page) {
        return addresses.get(page) >= store.foldedEnd();
    }

    /** False if the page size has changed since the base. */
    boolean buildsOnBase() {
        return start < store.foldedEnd();
    }

    @Override
    public String name() {
        return store.database().toString();
    }

    @Override
    public int pageSize() {
        return commit.pageSize();
    }

    @Override
    public int pageCount() {
        return commit.pageCount();
    }

    @Override
    public byte[] page(int number) {
        long address = addresses.get(number);
        long folded = store.foldedEnd();
        if (isUnwritten(address, folded)) {
            return new byte[pageSize()];
        }
        long version = PageCache.version(address, folded);
        PageCache.Entry cached = store.cache().get(number, version);
        if (cached != null) {
            return cached.bytes();
        }
        byte[] page = read(number);
        store.cache().put(number, version, page, version < 0 ? 0 : Newest.MAX_DEPTH);
        return page;
    }

    /** The same, for a page that will not be asked for again. */
    byte[] read(int number) {
        long address = addresses.get(number);
        store.pageLock.lock();
        try {
            return isUnwritten(address, store.foldedEnd())
                    ? new byte[pageSize()]
                    : reader.rebuild(number, pageSize(), address);
        } catch (IOException e) {
            throw store.failure(e);
        } finally {
            store.pageLock.unlock();
        }
    }

    /** Whether the page has no version of the present page size, in the journal or in the base. */
    private boolean isUnwritten(long address, long folded) {
        return address < start && start >= folded;
    }
}
