package io.rowtail.store;

import io.rowtail.format.WalPosition;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Appends pages and commits for one unbroken attachment to a database. Not thread-safe. */
public final class JournalWriter {
    private static final byte[] NO_BUFFER = {};

    private final BaseCopy baseCopy;
    private final Journal journal;
    private final PageCache cache;
    private final SpaceLimits limits;
    private final StoreMemory memory;
    private final int pageSize;
    private byte[] buffer = NO_BUFFER;
    private int buffered;
    private @Nullable Commit last;
    private DeltaBaseFinder finder;
    private int highestPage;

    JournalWriter(
            BaseCopy baseCopy, Journal journal, PageCache cache, SpaceLimits limits, StoreMemory memory, int pageSize) {
        this.baseCopy = baseCopy;
        this.journal = journal;
        this.cache = cache;
        this.limits = limits;
        this.memory = memory;
        this.pageSize = pageSize;
        last = journal.head();
        highestPage = last != null && last.pageSize() == pageSize ? last.pageCount() : 0;
        finder = new DeltaBaseFinder(baseCopy, journal, cache, pageSize, journal.end());
    }

    /** Appends a whole page. */
    public void wholePage(int number, byte[] source, int offset) throws IOException {
        int payload = makeRoom(pageSize);
        System.arraycopy(source, offset, buffer, payload, pageSize);
        seal(number, 0, pageSize);
    }

    /**
     * Appends a page, as a delta if its last version is at hand, and leaves it in the cache.
     *
     * @param mayRead whether there is time to read that version from the store, which may wait for the disk
     */
    public void page(int number, byte[] source, int offset, BooleanSupplier mayRead) throws IOException {
        int payload = makeRoom(pageSize);
        long address = address();
        byte[] page = Arrays.copyOfRange(source, offset, offset + pageSize);
        DeltaBaseFinder.DeltaBase old = finder.find(number, mayRead);
        int length = old == null ? -1 : PageDelta.write(old.bytes(), page, old.earlierDelta(), buffer, payload);
        if (old != null && length >= 0) {
            seal(number, old.previous(), length);
            cache.put(number, address, page, old.depth());
        } else {
            wholePage(number, page, 0);
            cache.put(number, address, page, 0);
        }
    }

    /** Ends a transaction, which consists of the pages since the last one. */
    public Commit commit(Commit.Kind kind, WalPosition log, int pageCount) throws IOException {
        int payload = makeRoom(Commit.BYTES);
        long number = last == null ? 0 : last.number() + 1;
        long end = address() + JournalRecord.COMMIT_BYTES;
        Commit commit = new Commit(number, kind, System.currentTimeMillis(), log, pageSize, pageCount, end);
        commit.write(ByteBuffer.wrap(buffer, payload, Commit.BYTES));
        seal(0, 0, Commit.BYTES);
        if (pageCount < highestPage) {
            // The base drops pages past the end, so no delta may build on one.
            finder = new DeltaBaseFinder(baseCopy, journal, cache, pageSize, end);
        }
        if (kind != Commit.Kind.MARKER) {
            journal.lastChange = number;
        }
        highestPage = pageCount;
        last = commit;
        return commit;
    }

    /** Hands what is buffered to the operating system. */
    public void flush() throws IOException {
        if (buffered > 0) {
            write();
        }
        if (buffer.length > 0) {
            memory.returnBuffer(buffer);
            buffer = NO_BUFFER;
        }
        finder.rest();
    }

    private void write() throws IOException {
        // A commit record alone always fits, as a reader may need a marker to get on and so free the journal.
        if (buffered > JournalRecord.COMMIT_BYTES) {
            limits.checkJournal(buffered, (long) highestPage * pageSize);
        }
        journal.append(buffer, buffered, last);
        buffered = 0;
    }

    /** Returns where in the buffer the payload goes. */
    private int makeRoom(int payloadBytes) throws IOException {
        if (buffer.length == 0) {
            buffer = memory.borrowBuffer();
        } else if (buffered + JournalRecord.HEADER_BYTES + payloadBytes > buffer.length) {
            write();
        }
        return buffered + JournalRecord.HEADER_BYTES;
    }

    private void seal(int page, long previous, int length) {
        highestPage = Math.max(highestPage, page);
        if (page != 0) {
            finder.journalled(page, address());
        }
        buffered += JournalRecord.seal(buffer, buffered, address(), page, previous, length);
    }

    private long address() {
        return journal.end() + buffered;
    }
}
