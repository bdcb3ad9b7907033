package io.rowtail.capture.recording;

import io.rowtail.format.WalPosition;
import io.rowtail.live.CommitAccess;
import io.rowtail.live.files.GapException;
import io.rowtail.live.follow.CommitSink;
import io.rowtail.store.Commit;
import io.rowtail.store.JournalWriter;
import io.rowtail.store.Store;
import java.io.IOException;
import java.util.BitSet;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Journals a database's commits, from one gap to the next. It begins with a {@link FileScan} of the main file, while the
 * log flows on. The scan may see any version of a page that the log has too, but the log's comes later in the journal and
 * wins.
 */
final class JournalSink implements CommitSink, FileScan.Findings {
    /** What the scan is for. */
    enum Phase {
        /** It fills the base. The commits meanwhile become one, which is laid over it. */
        COPY,
        /** It journals the pages that differ from the store. They and the commits meanwhile become one catch-up. */
        CATCH_UP,
        /** The log continues, so commits stay single. The scan only confirms that the main file is the same one. */
        VERIFY,
        /** The scan is over. */
        LEVEL
    }

    interface Owner {
        void entered(Phase phase);

        /** The log cannot be followed for now. */
        void paused(String reason);

        /** Commits have been written, but not synced. */
        void written();

        /** A catch-up that may change something has been written, after the other commit. */
        void caughtUp(Commit after, Commit catchUp);

        /** The first copy lacks only this commit. */
        void copied(Commit first);

        void ended(Throwable cause);
    }

    private final CommitAccess log;
    private final Store store;
    private final Owner owner;
    private final FileScan scan;
    private final boolean isRoutine;
    private final BooleanSupplier hasTimeToSpare;
    private volatile long lastMarker = -1;

    // Guarded by this.
    private final JournalWriter writer;
    private @Nullable Phase phase;
    private BitSet logged = new BitSet();
    private BitSet suspects = new BitSet();
    private int loggedPageCount;
    private boolean hasNewCommits;
    private boolean foundChanges;
    private boolean ended;

    JournalSink(CommitAccess log, Store store, Jobs jobs, Owner owner, FileScan.Reason reason) {
        this.log = log;
        this.store = store;
        this.owner = owner;
        scan = new FileScan(log, store, jobs, this, reason);
        isRoutine = reason == FileScan.Reason.ROUTINE;
        hasTimeToSpare = log::hasTimeToSpare;
        writer = store.writer(log.pageSize());
    }

    CommitAccess log() {
        return log;
    }

    FileScan scan() {
        return scan;
    }

    @Override
    public synchronized void started() {
        startScan(store.isReady() ? Phase.CATCH_UP : Phase.COPY);
    }

    @Override
    public synchronized void resumed(BitSet behind) {
        logged = behind;
        startScan(Phase.VERIFY);
    }

    private void startScan(Phase purpose) {
        enter(purpose);
        scan.start(purpose == Phase.COPY ? null : store.head());
    }

    private void enter(Phase next) {
        phase = next;
        owner.entered(next);
    }

    @Override
    public synchronized void paused(@Nullable String reason) {
        if (reason != null) {
            owner.paused(reason);
        } else if (phase != null) {
            enter(phase);
        }
    }

    @Override
    public synchronized void differing(int first, BitSet differing, byte[] pages) throws IOException {
        for (int i = differing.nextSetBit(0); i >= 0 && !ended; i = differing.nextSetBit(i + 1)) {
            if (phase == Phase.VERIFY) {
                suspects.set(first + i);
            } else if (!logged.get(first + i)) {
                foundChanges = true;
                writer.wholePage(first + i, pages, i * log.pageSize());
            }
        }
    }

    @Override
    public synchronized int loggedPageCount() {
        return loggedPageCount;
    }

    @Override
    public synchronized void page(int number, byte[] buffer, int offset) throws IOException {
        if (ended) {
            return;
        }
        if (phase != Phase.LEVEL) {
            logged.set(number);
        }
        writer.page(number, buffer, offset, hasTimeToSpare);
    }

    @Override
    public synchronized void commit(WalPosition position, int pageCount) throws IOException {
        loggedPageCount = pageCount;
        if (!ended && (phase == Phase.LEVEL || phase == Phase.VERIFY)) {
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
            owner.written();
        }
    }

    synchronized boolean isLevel() {
        return phase == Phase.LEVEL;
    }

    /** Has a marker written. A scan that is still running ends with one anyway. */
    void mark() {
        if (isLevel()) {
            log.requestBarrier();
        }
    }

    /** The number of the latest marker that this sink has journalled, or -1. */
    long lastMarker() {
        return lastMarker;
    }

    /** The scan is over, and the journal has every commit that it could have seen a page of. */
    @Override
    public synchronized void barrier(WalPosition position) throws IOException {
        if (ended) {
            return;
        }
        flush(); // What follows is then a single write, which fails as a whole.
        Commit former = phase == Phase.CATCH_UP ? store.head() : null;
        boolean isSingle = isRoutine && former != null && position.isOneCommitAfter(former.log());
        Commit reached = phase == Phase.VERIFY || phase == Phase.LEVEL
                ? confirmed()
                : writer.commit(
                        isSingle ? Commit.Kind.SINGLE : Commit.Kind.CATCH_UP,
                        position,
                        loggedPageCount != 0 ? loggedPageCount : scan.pageCount());
        writer.commit(Commit.Kind.MARKER, position, reached.pageCount());
        hasNewCommits = true;
        flush();
        lastMarker = reached.number() + 1;
        if (phase == Phase.COPY) {
            owner.copied(reached);
        } else if (former != null && !isSingle && (foundChanges || loggedPageCount != 0)) {
            owner.caughtUp(former, reached);
        }
        logged = new BitSet();
        suspects = new BitSet();
        enter(Phase.LEVEL);
    }

    private Commit confirmed() {
        suspects.andNot(logged);
        if (!suspects.isEmpty() && suspects.nextSetBit(0) <= store.head().pageCount()) {
            throw new GapException(
                    GapException.Kind.OVERWRITTEN, "it differs from the store, although its log continues");
        }
        return store.head();
    }

    @Override
    public synchronized void stopped(Throwable cause) {
        if (!ended) {
            ended = true;
            owner.ended(cause);
        }
    }

    /** Stops following, and waits for the scan. Not from within a scan. */
    void close() throws IOException {
        synchronized (this) {
            ended = true;
        }
        scan.cancel();
        log.close();
    }
}
