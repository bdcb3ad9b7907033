package io.rowtail.capture.recording;

import io.rowtail.format.WalPosition;
import io.rowtail.store.Commit;
import io.rowtail.store.Comparison;
import io.rowtail.store.JournalWriter;
import io.rowtail.store.Store;
import io.rowtail.wal.CommitSink;
import io.rowtail.wal.GapException;
import io.rowtail.wal.LiveDatabase;
import java.io.IOException;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * One unbroken spell of journalling a database's commits. It begins with a scan of the main file, while the log flows
 * on. The scan may see any version of a page that the log has too, but the log's comes later in the journal and wins.
 */
final class Attachment implements CommitSink {
    private static final int CHUNK_BYTES = 256 << 10;
    private static final int CHUNKS_PER_JOB = 64;

    /** What the scan is for. */
    enum Scan {
        /** It fills the base. The commits meanwhile become one, which is laid over it. */
        COPY,
        /** It journals the pages that differ from the store. They and the commits meanwhile become one catch-up. */
        CATCH_UP,
        /** The log continues, so commits stay single. The scan only confirms that the main file is the same one. */
        VERIFY,
        DONE
    }

    interface Listener {
        /** The scan has begun or ended. */
        void scanning(Scan scan);

        /** Commits have been written, but not synced. */
        void written();

        /** The first copy lacks only this commit. */
        void copied(Commit first);

        void ended(Attachment attachment, Throwable cause);
    }

    private final LiveDatabase database;
    private final Store store;
    private final Jobs jobs;
    private final Listener listener;
    private final int pageSize;
    private final JournalWriter writer;
    /** Held by a running scan job. Taken before {@code this}. */
    private final Object scanLock = new Object();

    // Guarded by this, as is the writer.
    private Scan scan = Scan.DONE;
    private BitSet logged = new BitSet();
    private BitSet suspects = new BitSet();
    private int loggedPageCount;
    private boolean hasNewCommits;
    private boolean ended;

    private volatile long scannedBytes;
    private volatile long fileBytes;

    Attachment(LiveDatabase database, Store store, Jobs jobs, Listener listener) {
        this.database = database;
        this.store = store;
        this.jobs = jobs;
        this.listener = listener;
        pageSize = database.pageSize();
        writer = store.writer(pageSize);
    }

    LiveDatabase database() {
        return database;
    }

    long scannedBytes() {
        return scannedBytes;
    }

    long fileBytes() {
        return fileBytes;
    }

    @Override
    public synchronized void started() {
        startScan(store.isReady() ? Scan.CATCH_UP : Scan.COPY);
    }

    @Override
    public synchronized void resumed(BitSet behind) {
        logged = behind;
        startScan(Scan.VERIFY);
    }

    private void startScan(Scan purpose) {
        long newest = store.isReady() ? store.head().number() : -1;
        scan = purpose;
        listener.scanning(purpose);
        inBackground(() -> {
            fileBytes = database.fileBytes();
            scanFrom(1, purpose == Scan.COPY ? null : store.comparison(newest));
        });
    }

    private void inBackground(Jobs.Job job) {
        jobs.bulk(0, () -> {
            try {
                synchronized (scanLock) {
                    if (!hasEnded()) {
                        job.run();
                    }
                }
            } catch (IOException | RuntimeException e) {
                stopped(e);
            }
        });
    }

    private synchronized boolean hasEnded() {
        return ended;
    }

    /** Scans a slice, and queues the next behind other databases' work. Pages beyond the first size are in the log. */
    private void scanFrom(int firstPage, @Nullable Comparison comparison) throws IOException {
        int lastPage = (int) Math.min(Integer.MAX_VALUE - 1, fileBytes / pageSize);
        int chunkPages = Math.max(1, Math.min(CHUNK_BYTES / pageSize, lastPage));
        byte[] pages = new byte[chunkPages * pageSize];
        byte[] scratch = new byte[Comparison.scratchBytes(chunkPages, pageSize)];
        int page = firstPage;
        for (int chunk = 0; chunk < CHUNKS_PER_JOB; chunk++) {
            int count = page > lastPage ? 0 : database.read(page, Math.min(chunkPages, lastPage - page + 1), pages);
            if (count == 0) {
                if (comparison != null) {
                    beyondTheEnd(page, comparison, scratch);
                }
                database.requestBarrier();
                return;
            }
            if (comparison == null) {
                store.room()
                        .checkDisk(fileBytes - scannedBytes); // Each time, since other copies may be taking room too.
                store.copy(page, count, pageSize, pages, scratch);
            } else {
                differences(page, comparison.differing(page, count, pageSize, pages, scratch), pages);
            }
            page += count;
            scannedBytes = (page - 1L) * pageSize;
        }
        int next = page;
        inBackground(() -> scanFrom(next, comparison));
    }

    /** The store must not keep pages that the file lacks. If the database does use them, the log has them. */
    private void beyondTheEnd(int first, Comparison comparison, byte[] scratch) throws IOException {
        byte[] nothing = new byte[pageSize];
        for (int page = first; page <= Math.min(comparison.pageCount(), loggedPageCount()); page++) {
            differences(page, comparison.differing(page, 1, pageSize, nothing, scratch), nothing);
        }
    }

    private synchronized int loggedPageCount() {
        return loggedPageCount;
    }

    private synchronized void differences(int first, BitSet differing, byte[] pages) throws IOException {
        for (int i = differing.nextSetBit(0); i >= 0 && !ended; i = differing.nextSetBit(i + 1)) {
            if (scan == Scan.VERIFY) {
                suspects.set(first + i);
            } else if (!logged.get(first + i)) {
                writer.wholePage(first + i, pages, i * pageSize);
            }
        }
    }

    @Override
    public synchronized void page(int number, byte[] buffer, int offset) throws IOException {
        if (ended) {
            return;
        }
        if (scan != Scan.DONE) {
            logged.set(number);
        }
        writer.page(number, buffer, offset, CommitSink::hasTimeToSpare);
    }

    @Override
    public synchronized void commit(WalPosition position, int pageCount) throws IOException {
        loggedPageCount = pageCount;
        if (!ended && (scan == Scan.DONE || scan == Scan.VERIFY)) {
            writer.commit(Commit.Kind.SINGLE, position, pageCount);
            hasNewCommits = true;
        }
    }

    @Override
    public synchronized void flush() throws IOException {
        if (!ended) {
            writer.flush();
        }
        if (hasNewCommits) {
            hasNewCommits = false;
            listener.written();
        }
    }

    /** The scan is over, and the journal has every commit that it could have seen a page of. */
    @Override
    public synchronized void barrier(WalPosition position) throws IOException {
        if (ended) {
            return;
        }
        flush(); // What follows is then a single write, which fails as a whole.
        Commit reached = scan == Scan.VERIFY
                ? confirmed()
                : writer.commit(
                        Commit.Kind.CATCH_UP,
                        position,
                        loggedPageCount != 0 ? loggedPageCount : database.pageCountOfFile());
        writer.commit(Commit.Kind.MARKER, position, reached.pageCount());
        hasNewCommits = true;
        flush();
        if (scan == Scan.COPY) {
            listener.copied(reached);
        }
        scan = Scan.DONE;
        logged = new BitSet();
        suspects = new BitSet();
        listener.scanning(scan);
    }

    private Commit confirmed() {
        suspects.andNot(logged);
        if (!suspects.isEmpty() && suspects.nextSetBit(0) <= store.head().pageCount()) {
            throw new GapException("it differs from the store, although its log continues");
        }
        return store.head();
    }

    @Override
    public synchronized void stopped(Throwable cause) {
        if (!ended) {
            ended = true;
            listener.ended(this, cause);
        }
    }

    /** Lets go of the database and discards any unfinished transaction or copy. Call it once, and not from a scan. */
    void close() throws IOException {
        synchronized (this) {
            ended = true;
        }
        synchronized (scanLock) {
            database.close();
            store.dropUnfinished();
        }
    }
}
