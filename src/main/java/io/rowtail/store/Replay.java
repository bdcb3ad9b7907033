package io.rowtail.store;

import io.rowtail.format.PageList;
import io.rowtail.format.PageMap;
import io.rowtail.format.PageSource;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Moves through a store's commits, starting at its base, and shows the database before and after each. Pages are
 * rebuilt only when they are asked for, so those of indexes and uncaptured tables never are.
 *
 * <p>Not thread-safe. A fold may run meanwhile, up to the commit before the current one.
 */
public final class Replay {
    private final Store store;
    private final JournalCursor cursor;
    private final PageCache cache = new PageCache();
    private final PageList changed = new PageList();
    private final Version before;
    private final Version after;
    private final boolean verify;
    private boolean atCommit = true;
    private long prunedTo;
    private byte[] scratch = {};

    /** @param verify false where a crash in a fold may have torn base pages that deltas are about to mend */
    Replay(Store store, Commit base, boolean verify) {
        this.store = store;
        this.verify = verify;
        cursor = new JournalCursor(store.journal(), base.end());
        before = new Version(base);
        after = new Version(base);
    }

    /** The commit that was read last, or the base. */
    public Commit commit() {
        return after.commit;
    }

    public PageSource before() {
        return before;
    }

    public PageSource after() {
        return after;
    }

    /** The version of {@link #commit}, even while the next one is being read. */
    public PageSource current() {
        return atCommit ? after : before;
    }

    /** The pages that the last commit wrote. */
    public PageList changed() {
        return changed;
    }

    /** Whether a durable commit lies ahead. */
    public boolean hasNext() {
        return cursor.address() < store.journal().durableEnd();
    }

    /** Reads one record, and returns whether it ended a commit. Until it has, only {@link #current} can be used. */
    public boolean advance() {
        if (atCommit) {
            settle();
        }
        long address = cursor.address();
        JournalRecord record;
        try {
            record = cursor.next(store.journal().durableEnd());
        } catch (IOException e) {
            throw store.failure(e);
        }
        if (record == null) {
            throw store.journal().damaged(address);
        }
        atCommit = record.page() == 0;
        if (!atCommit) {
            if (after.addresses.get(record.page()) < before.commit.end()) {
                changed.add(record.page());
            }
            after.addresses.put(record.page(), address);
        } else {
            after.commit = record.commit();
            if (after.commit.pageSize() != before.commit.pageSize()) {
                after.start = before.commit.end();
            }
        }
        return atCommit;
    }

    /** Moves on until the commit with this number, which must be durable, has been read. */
    void advanceTo(long number) {
        while (commit().number() < number) {
            advance();
        }
    }

    /** Frees what only a busy store needs. */
    public void rest() {
        cursor.rest();
    }

    /** The first page from {@code from} on that the journal has changed, or 0. */
    int nextJournalled(int from) {
        int page = after.addresses.next(from);
        return page <= after.pageCount() ? page : 0;
    }

    /** False if the page size has changed since the base. */
    boolean buildsOnBase() {
        return after.start < store.foldedEnd();
    }

    boolean isJournalled(int page) {
        return after.addresses.get(page) >= store.foldedEnd();
    }

    private void settle() {
        for (int i = 0; i < changed.size(); i++) {
            before.addresses.put(changed.get(i), after.addresses.get(changed.get(i)));
        }
        changed.clear();
        before.commit = after.commit;
        before.start = after.start;
        long folded = store.foldedEnd();
        if (folded > prunedTo) {
            prunedTo = folded;
            before.addresses.prune(folded);
            after.addresses.prune(folded);
        }
    }

    private final class Version implements PageSource {
        private final PageMap addresses = new PageMap();
        private Commit commit;
        /** Where the page size last changed. Earlier records, and a base from before then, mean nothing. */
        private long start;

        Version(Commit commit) {
            this.commit = commit;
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
            synchronized (store.pageLock) {
                long folded = store.foldedEnd();
                if (address < start && start >= folded) {
                    return new byte[pageSize()];
                }
                // A page of the base can change with every fold, so the fold names its version.
                long version = address < folded ? -folded : address;
                byte[] page = cache.get(number, pageSize(), version);
                if (page == null) {
                    try {
                        page = rebuild(number, address, folded);
                    } catch (IOException e) {
                        throw store.failure(e);
                    }
                    cache.put(number, version, page);
                }
                return page;
            }
        }

        /** A new array with the page as the record at the address left it. */
        private byte[] rebuild(int number, long address, long folded) throws IOException {
            byte[] page = null;
            Deltas deltas = null;
            for (long at = address; page == null; ) {
                byte[] cached = at == address ? null : cache.get(number, pageSize(), at < folded ? -folded : at);
                if (cached != null) {
                    page = cached.clone();
                } else if (at < folded) {
                    store.baseCopy().read(number, 1, pageSize(), scratch(), verify);
                    page = Arrays.copyOf(scratch, pageSize());
                } else {
                    JournalRecord record = record(at, number);
                    byte[] payload =
                            Arrays.copyOfRange(record.buffer(), record.payload(), record.offset() + record.size());
                    at = record.previous();
                    if (at == 0) {
                        page = payload;
                    } else {
                        deltas = new Deltas(payload, deltas);
                    }
                }
            }
            for (; deltas != null; deltas = deltas.later) {
                if (!PageDelta.apply(deltas.first, 0, deltas.first.length, page)) {
                    throw store.journal().damaged(address);
                }
            }
            return page;
        }

        private JournalRecord record(long address, int page) throws IOException {
            JournalRecord record = cursor.recall(address);
            if (record == null) {
                int length = store.journal().read(address, scratch(), 0, JournalRecord.HEADER_BYTES + pageSize());
                record = JournalRecord.parse(scratch, 0, length, address);
            }
            if (record == null || record.page() != page || (record.previous() == 0 && record.length() != pageSize())) {
                throw store.journal().damaged(address);
            }
            return record;
        }

        private byte[] scratch() {
            if (scratch.length < JournalRecord.HEADER_BYTES + pageSize()) {
                scratch = new byte[JournalRecord.HEADER_BYTES + pageSize()];
            }
            return scratch;
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Deltas(byte[] first, @Nullable Deltas later) {}
}
