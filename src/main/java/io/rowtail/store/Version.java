package io.rowtail.store;

import io.rowtail.format.PageList;
import io.rowtail.format.PageMap;
import io.rowtail.format.PageSource;

/**
 * The database after one commit: the base, overlaid with the journal up to there. A page is rebuilt only when it is
 * asked for. Not thread-safe, and good until a fold passes the commit.
 */
public final class Version implements PageSource {
    private final String name;
    private final BaseCopy baseCopy;
    private final PageReader reader;
    private final PageMap addresses = new PageMap();
    private Commit commit;
    /** Where the page size last changed. Earlier records, and a base from before then, mean nothing. */
    private long start;

    /** Starts at the commit that the base holds. */
    Version(String name, PageReader reader, Commit base) {
        this.name = name;
        this.reader = reader;
        baseCopy = reader.baseCopy;
        commit = base;
    }

    /** One that goes its own way from here. */
    Version copy(PageReader ownReader) {
        Version copy = new Version(name, ownReader, commit);
        copy.start = start;
        for (int page = addresses.next(1); page != 0; page = addresses.next(page + 1)) {
            copy.put(page, addresses.get(page));
        }
        return copy;
    }

    /** Reads the journal on to the durable commit with this number. */
    void readTo(long number) {
        JournalReader cursor = new JournalReader(reader.journal, commit.end());
        while (commit.number() < number) {
            long address = cursor.address();
            JournalRecord record = cursor.nextDurable();
            if (record.page() == 0) {
                reach(record.commit());
            } else {
                put(record.page(), address);
            }
        }
    }

    public Commit commit() {
        return commit;
    }

    /** The pages that have been written since an earlier commit, which no fold has passed. */
    public PageList changedSince(Commit earlier) {
        PageList changed = new PageList();
        for (int page = nextJournalled(1); page != 0; page = nextJournalled(page + 1)) {
            if (address(page) >= earlier.end()) {
                changed.add(page);
            }
        }
        return changed;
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
        addresses.prune(baseCopy.foldedEnd());
    }

    /** The first page from {@code from} on that the journal has changed, or 0. */
    int nextJournalled(int from) {
        int page = addresses.next(from);
        return page <= pageCount() ? page : 0;
    }

    boolean isJournalled(int page) {
        return addresses.get(page) >= baseCopy.foldedEnd();
    }

    /** False if the page size has changed since the base. */
    boolean buildsOnBase() {
        return start < baseCopy.foldedEnd();
    }

    @Override
    public String name() {
        return name;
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
        long folded = baseCopy.foldedEnd();
        if (isUnwritten(address, folded)) {
            return new byte[pageSize()];
        }
        long version = PageCache.version(address, folded);
        PageCache.Entry cached = reader.cache.get(number, version);
        if (cached != null) {
            return cached.bytes();
        }
        byte[] page = read(number);
        if (version > 0 || !reader.isScanning()) { // A scan would only push out the pages that are needed again.
            reader.cache.put(number, version, page, version < 0 ? 0 : DeltaBaseFinder.MAX_DEPTH);
        }
        return page;
    }

    /** The same, for a page that will not be asked for again. */
    byte[] read(int number) {
        long address = addresses.get(number);
        baseCopy.lock().lock();
        try {
            return isUnwritten(address, baseCopy.foldedEnd())
                    ? new byte[pageSize()]
                    : reader.rebuild(number, pageSize(), address);
        } finally {
            baseCopy.lock().unlock();
        }
    }

    void uncache(int number) {
        reader.cache.remove(number, PageCache.version(addresses.get(number), baseCopy.foldedEnd()));
    }

    /** Whether the page has no version of the present page size, in the journal or in the base. */
    private boolean isUnwritten(long address, long folded) {
        return address < start && start >= folded;
    }
}
