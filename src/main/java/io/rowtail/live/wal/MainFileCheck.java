package io.rowtail.live.wal;

import static io.rowtail.live.files.GapException.Kind.MISSED;
import static io.rowtail.live.files.GapException.Kind.OVERWRITTEN;
import static java.util.Objects.requireNonNull;

import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.FileMode;
import io.rowtail.live.files.FileStamp;
import io.rowtail.live.files.GapException;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.BitSet;

/**
 * Proves that the main file is still the one that the log's frames apply to, before they are trusted. An unchanged stamp
 * is proof enough. But a checkpoint changes the stamp too, and a restore can follow it at once. Then content decides:
 *
 * <ul>
 *   <li>The pages that changed last are compared with {@link ExpectedPages}. That tells any older version of the database.
 *   <li>All pages are compared if no checkpoint explains the change, or if there was time to copy another file over this
 *       one unseen. That goes a slice at a time, and the log waits meanwhile. Connections that follow each other within
 *       milliseconds share one such comparison, at their end or once a second.
 * </ul>
 *
 * For one thread, but for {@link #glance}.
 */
final class MainFileCheck {
    private static final System.Logger LOG = System.getLogger(MainFileCheck.class.getName());
    /** So small that comparing all of it takes hardly longer than comparing some. */
    private static final long SMALL_BYTES = 1 << 20;

    private static final long SLICE_BYTES = 4 << 20;
    /** Faster than a file is copied. */
    private static final long COPY_BYTES_PER_NANO = 4;

    private static final long BURST_NANOS = 10_000_000;
    private static final long LONGEST_DEBT_NANOS = 1_000_000_000;
    /** Enough while the application stays connected, or where only the stamp's clock is in doubt. */
    private static final int FEW_PAGES = 12;

    /**
     * The file and its logs at the start of a proof.
     *
     * @param isInDoubt whether a write could have escaped both the stamp and the log
     * @param log the current log just before the stamp was taken
     * @param misses how many logs have gone unopened by then, whose commits must not pass for those of the next
     * @param lastRemoved the newest log that was over by then
     */
    private record Evidence(FileStamp stamp, boolean isInDoubt, CommittedLog log, int misses, long lastRemoved) {
        Evidence inDoubt() {
            return new Evidence(stamp, true, log, misses, lastRemoved);
        }
    }

    private sealed interface State {}

    private enum Rest implements State {
        PROVEN,
        DUE,
        /** Even a checkpoint would not explain a change. */
        DUE_WHOLE
    }

    private record Comparing(Evidence evidence, int nextPage) implements State {}

    private final DatabaseFiles files;
    private final LogSequence logs;
    private final ExpectedPages expected;
    private final PageComparison pages;
    private final int pageSize;
    private State state = Rest.DUE;
    private volatile Evidence proven = new Evidence(FileStamp.ABSENT, true, CommittedLog.EMPTY, 0, -1);
    /** When the file was last seen to be as proven. */
    private volatile long unchangedAt;
    /** Those of a log that was begun while the file was as proven. */
    private volatile long unchangedAtSalts;
    /** The longest that the file has gone unwatched since it was proven. */
    private long longestAbsence;

    private boolean owesWhole;
    private long comparedAt;

    MainFileCheck(DatabaseFiles files, LogSequence logs, ExpectedPages expected, int pageSize) {
        this.files = files;
        this.logs = logs;
        this.expected = expected;
        this.pageSize = pageSize;
        pages = new PageComparison(files, logs, expected, pageSize);
    }

    /**
     * Starts from the file as it is, and returns the frame after which the log has to be read. That is before the last
     * backfilled frames if the file has those, so that they count as recent changes.
     */
    int start(CommittedLog seen, long now, byte[] buffer) throws IOException {
        FileStamp stamp = files.stampInPlace();
        // With no log to go on to, any that was missed is in the file already.
        int misses = logs.isBetweenLogs() ? 0 : logs.misses();
        Evidence first = new Evidence(stamp, stamp.mayHideAWrite(), seen, misses, -1);
        int after = Math.max(0, seen.backfilled() - ExpectedPages.RECENT);
        expected.startLog(after);
        if (!pages.isExcused(pages.differingRecent(seen, Integer.MAX_VALUE, buffer), seen)) {
            after = seen.backfilled();
            expected.startLog(after);
        }
        accept(first, now);
        comparedAt = now - LONGEST_DEBT_NANOS;
        return after;
    }

    void wentUnwatched(long nanos) {
        longestAbsence = Math.max(longestAbsence, nanos);
    }

    /**
     * Looks at the stamp alone, when a connection is heard to open or to write. Its checkpoint may come before the next proof.
     *
     * @param salts of the log that it has just been seen to write, or 0
     */
    void glance(long now, long salts) throws IOException {
        if (isUnchanged()) {
            unchangedAt = now;
            unchangedAtSalts = salts != 0 ? salts : unchangedAtSalts;
        }
    }

    private boolean isUnchanged() throws IOException {
        Evidence known = proven;
        return !known.isInDoubt && FileStamp.of(files.path()).equals(known.stamp);
    }

    /** Whether nothing at all has written the file between the last proof and the start of the log with these salts. */
    boolean wasUntouchedUntil(long salts) throws IOException {
        return !(state instanceof Comparing) && ((salts != 0 && salts == unchangedAtSalts) || isUnchanged());
    }

    void recheck() {
        state = state == Rest.PROVEN ? Rest.DUE : state;
    }

    /** Has the next proof compare every page, if the file has changed. */
    void compareWhole() {
        state = Rest.DUE_WHOLE;
    }

    /** Whether a proof has to be made, or to be gone on with. */
    boolean isDue() {
        return state != Rest.PROVEN;
    }

    /** Whether the last proof has to be repeated once the file system's clock has moved on. */
    boolean isInDoubt() {
        return proven.isInDoubt;
    }

    /**
     * Whether the file is proven for the frames of a log that was read just before. False asks for another call soon.
     *
     * @throws GapException if the file is another one
     */
    boolean proves(CommittedLog seen, long now, byte[] buffer) throws IOException {
        expected.backfilled(seen);
        if (state instanceof Comparing comparing) {
            return compareSlice(comparing, seen, now, buffer);
        }
        Evidence last = proven;
        if (logs.number() < last.lastRemoved && !logs.hasMissed()) {
            // The last proof has seen the file after this log. The newest log of such a run gets a proof of its own.
            return accept(new Evidence(last.stamp, last.isInDoubt, seen, last.misses, last.lastRemoved), unchangedAt);
        }
        FileStamp stamp = files.stampInPlace();
        boolean mayHideAWrite = stamp.mayHideAWrite();
        boolean changed = !stamp.equals(last.stamp);
        boolean backfilledMore = isSameLog(seen)
                ? seen.backfilled() > last.log.backfilled()
                : seen.backfilled() > 0 || !last.log.isBackfilled();
        if (!changed && !last.isInDoubt && !backfilledMore) {
            // Any log that was missed had no commits.
            return accept(new Evidence(stamp, false, seen, logs.misses(), last.lastRemoved), now);
        }
        if (!changed
                && !backfilledMore
                && mayHideAWrite
                && !logs.hasMissed()
                && isSameLog(seen)
                && !last.log.isBackfilled()) {
            // Beneath a log, no copy is safe for SQLite either. So the clock's doubt can wait until it has moved on.
            return accept(new Evidence(stamp, true, seen, last.misses, last.lastRemoved), now);
        }
        LogFiles log = logs.current();
        boolean wasRemoved = log.isRemoved();
        logs.look(true);
        CommittedLog latest = log.committed();
        if (latest == null || log.isRemoved() != wasRemoved) {
            return false;
        }
        boolean isInDoubt = mayHideAWrite || (changed && !latest.log().equals(seen.log()));
        Evidence evidence = new Evidence(stamp, isInDoubt, seen, logs.misses(), logs.lastRemoved());
        boolean explained = !logs.hasMissed()
                && !log.wasRemovedEarly()
                && (!changed || (state != Rest.DUE_WHOLE && wasCheckpointed(latest)));
        if (!explained && (!expected.isComplete() || (logs.hasMissed() && stamp.size() > SLICE_BYTES))) {
            throw gap();
        }
        boolean staysOpen = seen.index() != null && seen.index().equals(last.log.index()) && !log.isRemoved();
        int most = staysOpen || !(changed || backfilledMore) ? FEW_PAGES : Integer.MAX_VALUE;
        if (!confirm(pages.differingRecent(seen, most, buffer), seen)) {
            return false;
        }
        owesWhole |= changed && couldHaveBeenCopiedOver(stamp.size(), seen, now);
        boolean isInBurst = last.isInDoubt && now - unchangedAt < BURST_NANOS && now - comparedAt < LONGEST_DEBT_NANOS;
        if (explained && (!owesWhole || isInBurst)) {
            return accept(owesWhole ? evidence.inDoubt() : evidence, now);
        }
        return compareSlice(new Comparing(evidence, 1), seen, now, buffer);
    }

    private boolean isSameLog(CommittedLog log) {
        return log.log().salts() == proven.log.log().salts();
    }

    private boolean wasCheckpointed(CommittedLog latest) throws IOException {
        for (LogFiles later : logs.later()) {
            CommittedLog following = later.awaitCommitted();
            if (following != null && following.attempted() > 0) {
                return true;
            }
        }
        CommittedLog before = proven.log;
        return isSameLog(latest)
                ? latest.attempted() > before.backfilled() || latest.backfilled() < before.backfilled()
                : latest.attempted() > 0 || !before.isBackfilled();
    }

    /** By a file that the pages that changed last cannot tell from this one. */
    private boolean couldHaveBeenCopiedOver(long bytes, CommittedLog seen, long now) {
        boolean wasClosed = proven.log.isBackfilled()
                && (seen.index() == null || !seen.index().equals(proven.log.index()));
        long unseen = wasClosed ? now - unchangedAt : longestAbsence;
        return bytes <= Math.max(SMALL_BYTES, unseen * COPY_BYTES_PER_NANO);
    }

    private boolean compareSlice(Comparing comparing, CommittedLog seen, long now, byte[] buffer) throws IOException {
        state = comparing;
        BitSet differing = pages.differingRecent(seen, 0, buffer);
        long lastPage = comparing.evidence.stamp.size() / pageSize;
        long end = Math.min(lastPage + 1, comparing.nextPage + SLICE_BYTES / pageSize);
        pages.compareRange(comparing.nextPage, end, buffer, differing);
        if (!confirm(differing, seen)) {
            return false;
        }
        if (end <= lastPage) {
            state = new Comparing(comparing.evidence, (int) end);
            return false;
        }
        accept(comparing.evidence, now);
        owesWhole = false;
        comparedAt = now;
        if (comparing.nextPage > 1 || !comparing.evidence.log.equals(seen)) {
            recheck(); // It says nothing of what was written since it began.
        }
        return true;
    }

    /** Returns false if the log has reset meanwhile, so that there is no telling yet. */
    private boolean confirm(BitSet differing, CommittedLog seen) throws IOException {
        if (pages.isExcused(differing, seen)) {
            return true;
        }
        CommittedLog latest = logs.current().awaitCommitted();
        if (latest != null && latest.log().salts() == seen.log().salts()) {
            LOG.log(
                    Level.DEBUG,
                    "Page {0} of {1} is not what its log has made it",
                    differing.nextSetBit(0),
                    files.path());
            throw gap();
        }
        return false;
    }

    private GapException gap() throws IOException {
        if (!files.hasMode(new FileMode(true, pageSize))) {
            return new GapException(OVERWRITTEN, "it was overwritten, or its journal mode has changed");
        }
        if (logs.hasMissed()) {
            return new GapException(MISSED, "a log came and went before it could be opened");
        }
        if (state == Rest.DUE_WHOLE || logs.current().wasEmptied()) {
            return new GapException(MISSED, "its log may have been emptied before it could be copied");
        }
        for (LogFiles later : logs.later()) {
            if (requireNonNull(later.wal()).wasReset()) {
                return new GapException(MISSED, "its next log was reset before it could be copied");
            }
        }
        return new GapException(
                OVERWRITTEN,
                logs.current().wasRemovedEarly()
                        ? "its log was removed before a checkpoint"
                        : "it was overwritten, or written without its log");
    }

    private boolean accept(Evidence evidence, long now) {
        state = Rest.PROVEN;
        proven = evidence;
        logs.excuse(evidence.misses);
        unchangedAt = now;
        longestAbsence = 0;
        return true;
    }
}
