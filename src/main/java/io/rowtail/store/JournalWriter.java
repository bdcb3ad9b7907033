package io.rowtail.store;

import io.rowtail.format.WalPosition;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import org.jspecify.annotations.Nullable;

/** Appends pages and commits for one unbroken attachment to a database. Not thread-safe. */
public final class JournalWriter {
    private static final int BUFFER_BYTES = 256 << 10;
    /** Bounds the reads that rebuilding a page can take. */
    private static final int MAX_DELTA_DEPTH = 64;

    private static final byte[] NO_BUFFER = {};
    private static final Queue<byte[]> SPARE_BUFFERS = new ArrayBlockingQueue<>(4);

    private final Store store;
    private final Journal journal;
    private final int pageSize;
    private byte[] buffer = NO_BUFFER;
    private int buffered;
    private @Nullable Commit last;
    /** Names this writer's entries in {@link RecentPages}. Replacing it forgets them. */
    private Object memory = new Object();

    private int highestPage;

    JournalWriter(Store store, Journal journal, int pageSize) {
        this.store = store;
        this.journal = journal;
        this.pageSize = pageSize;
        last = journal.head();
    }

    /** Appends a whole page. It must not be one that {@link #page(int, byte[], int, RecentPages)} was given. */
    public void page(int number, byte[] source, int offset) throws IOException {
        int payload = makeRoom(pageSize);
        System.arraycopy(source, offset, buffer, payload, pageSize);
        seal(number, 0, pageSize);
    }

    /** Appends a page, as a delta if its last version is still remembered. */
    public void page(int number, byte[] source, int offset, RecentPages recent) throws IOException {
        int payload = makeRoom(pageSize);
        long address = address();
        RecentPages.Entry entry = recent.slot(memory, number, pageSize);
        boolean known = entry.owner == memory && entry.page == number && entry.depth < MAX_DELTA_DEPTH;
        int length = known ? PageDelta.write(entry.bytes, source, offset, buffer, payload) : -1;
        if (length >= 0) {
            seal(number, entry.address, length);
            entry.depth++;
        } else {
            page(number, source, offset);
            entry.depth = 0;
            entry.owner = memory;
            entry.page = number;
            entry.bytes = entry.bytes.length == pageSize ? entry.bytes : new byte[pageSize];
        }
        entry.address = address;
        System.arraycopy(source, offset, entry.bytes, 0, pageSize);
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
            memory = new Object(); // The base drops pages past the end, so no delta may build on one.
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
            SPARE_BUFFERS.offer(buffer);
            buffer = NO_BUFFER;
        }
    }

    private void write() throws IOException {
        store.room().checkJournal(buffered, (long) highestPage * pageSize);
        journal.append(buffer, buffered, last);
        buffered = 0;
    }

    /** Returns where in the buffer the payload goes. */
    private int makeRoom(int payloadBytes) throws IOException {
        if (buffer.length == 0) {
            byte[] spare = SPARE_BUFFERS.poll();
            buffer = spare != null ? spare : new byte[BUFFER_BYTES];
        } else if (buffered + JournalRecord.HEADER_BYTES + payloadBytes > buffer.length) {
            write();
        }
        return buffered + JournalRecord.HEADER_BYTES;
    }

    private void seal(int page, long previous, int length) {
        highestPage = Math.max(highestPage, page);
        buffered += JournalRecord.seal(buffer, buffered, address(), page, previous, length);
    }

    private long address() {
        return journal.end() + buffered;
    }
}
