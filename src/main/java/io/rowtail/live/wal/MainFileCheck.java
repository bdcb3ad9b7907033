package io.rowtail.live.wal;

import static io.rowtail.live.files.GapException.Kind.MISSED;
import static io.rowtail.live.files.GapException.Kind.OVERWRITTEN;

import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.FileMode;
import io.rowtail.live.files.FileStamp;
import io.rowtail.live.files.GapException;
import io.rowtail.live.files.WalFile;
import io.rowtail.live.files.WalIndex;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Proves that the main file is still the one that the log's frames apply to, before they are trusted. An unchanged stamp
 * is proof enough. But a checkpoint changes the stamp too, and a restore can follow it at once. Then content decides:
 *
 * <ul>
 *   <li>The pages that changed last are compared with {@link ExpectedPages}. That tells any older version of the database.
 *   <li>All pages are compared if no checkpoint explains the change, or if there was time to copy another file over this
 *       one unseen. That goes a slice at a time, and the log waits meanwhile.
 * </ul>
 *
 * Not thread-safe.
 */
final class MainFileCheck {
    private static final System.Logger LOG = System.getLogger(MainFileCheck.class.getName());
    /** So small that comparing all of it takes hardly longer than comparing some. */
    private static final long SMALL_BYTES = 1 << 20;

    private static final long SLICE_BYTES = 4 << 20;
    /** Faster than a file is copied. */
    private static final long COPY_BYTES_PER_NANO = 4;
    /** Too short to copy the checkpointed file elsewhere, change it there, and copy it back. */
    private static final long MOMENT_NANOS = 200_000_000;
    /** Enough while the application stays connected, or where only the stamp's clock is in doubt. */
    private static final int FEW_PAGES = 12;

    /**
     * A comparison that is under way.
     *
     * @param before the log just before the stamp was taken
     * @param missed whether a log has gone unopened, whose commits must not pass for those of the next
     */
    private record Comparing(FileStamp stamp, boolean stampMayHideAWrite, CommittedLog before, boolean missed) {}

    private final DatabaseFiles files;
    private final LogSequence logs;
    private final ExpectedPages expected;
    private final int pageSize;
    private FileStamp proven;
    private boolean provenMayHideAWrite;
    private CommittedLog provenLog = CommittedLog.EMPTY;
    private long provenAt;
    private long polledAt;
    /** The longest that the log has gone unwatched since then. */
    private long longestPause;

    private @Nullable Comparing comparing;
    private int nextPage;

    MainFileCheck(DatabaseFiles files, LogSequence logs, ExpectedPages expected, int pageSize) {
        this.files = files;
        this.logs = logs;
        this.expected = expected;
        this.pageSize = pageSize;
        proven = FileStamp.ABSENT;
    }

    /**
     * Starts from the file as it is, and returns the frame after which the log has to be read. That is before the last
     * backfilled frames if the file has those, so that they count as recent changes.
     */
    int start(CommittedLog seen, long now, byte[] buffer) throws IOException {
        FileStamp stamp = files.stampInPlace();
        Comparing first = new Comparing(stamp, stamp.mayHideAWrite(), seen, false);
        logs.takeMissed();
        int after = Math.max(0, seen.backfilled() - ExpectedPages.RECENT);
        expected.startLog(after);
        if (!isExcused(differingRecentPages(seen, Integer.MAX_VALUE, buffer), seen, first)) {
            after = seen.backfilled();
            expected.startLog(after);
        }
        accept(first, now);
        return after;
    }

    /** Call it each time that the log is looked at. */
    void polled(long now) {
        longestPause = Math.max(longestPause, now - polledAt);
        polledAt = now;
    }

    /** Whether a proof has begun and not ended. It then says nothing of what was written since it began. */
    boolean isComparing() {
        return comparing != null;
    }

    /** Whether nothing at all has written the file since it was last proven. */
    boolean isUntouched() throws IOException {
        return comparing == null && !provenMayHideAWrite && files.stampInPlace().equals(proven);
    }

    /**
     * Whether the file is proven for the frames of a log that was read just before. False asks for another call soon.
     *
     * @throws GapException if the file is another one
     */
    boolean proves(CommittedLog seen, long now, byte[] buffer) throws IOException {
        expected.backfilled(seen);
        if (comparing != null) {
            return compareSlice(comparing, seen, now, buffer);
        }
        FileStamp stamp = files.stampInPlace();
        boolean mayHideAWrite = stamp.mayHideAWrite();
        boolean changed = !stamp.equals(proven);
        boolean backfilledMore = isSameLog(seen)
                ? seen.backfilled() > provenLog.backfilled()
                : seen.backfilled() > 0 || !provenLog.isBackfilled();
        if (!changed && !provenMayHideAWrite && !backfilledMore) {
            logs.takeMissed(); // It had no commits.
            return accept(new Comparing(stamp, false, seen, false), now);
        }
        if (!changed && !backfilledMore && mayHideAWrite && isSameLog(seen) && !provenLog.isBackfilled()) {
            // Beneath a log, no copy is safe for SQLite either. So the clock's doubt can wait until it has moved on.
            return accept(new Comparing(stamp, true, seen, false), now);
        }
        LogFiles log = logs.current();
        boolean wasRemoved = log.isRemoved();
        logs.look(now, true);
        CommittedLog latest = log.committed();
        if (latest == null || log.isRemoved() != wasRemoved) {
            return false;
        }
        Comparing comparison = new Comparing(stamp, mayHideAWrite, seen, logs.takeMissed());
        boolean explained = !comparison.missed && !log.wasRemovedEarly() && (!changed || wasCheckpointed(latest));
        if (!explained && (!expected.isComplete() || (comparison.missed && stamp.size() > SLICE_BYTES))) {
            throw gap(comparison);
        }
        boolean staysOpen = seen.index() != null && seen.index().equals(provenLog.index()) && !log.isRemoved();
        int most = staysOpen || !(changed || backfilledMore) ? FEW_PAGES : Integer.MAX_VALUE;
        if (!confirm(differingRecentPages(seen, most, buffer), seen, comparison)) {
            return false;
        }
        if (explained && !(changed && couldHaveBeenCopiedOver(stamp.size(), seen, now))) {
            return accept(comparison, now);
        }
        comparing = comparison;
        nextPage = 1;
        return compareSlice(comparison, seen, now, buffer);
    }

    private boolean isSameLog(CommittedLog log) {
        return log.log().salts() == provenLog.log().salts();
    }

    private boolean wasCheckpointed(CommittedLog latest) throws IOException {
        LogFiles next = logs.next();
        CommittedLog following = next == null ? null : next.committed();
        if (following != null && following.attempted() > 0) {
            return true;
        }
        return isSameLog(latest)
                ? latest.attempted() > provenLog.backfilled() || latest.backfilled() < provenLog.backfilled()
                : latest.attempted() > 0 || !provenLog.isBackfilled();
    }

    /** By a file that the pages that changed last cannot tell from this one. */
    private boolean couldHaveBeenCopiedOver(long bytes, CommittedLog seen, long now) {
        boolean wasClosed = provenLog.isBackfilled()
                && (seen.index() == null || !seen.index().equals(provenLog.index()));
        long unseen = wasClosed ? now - provenAt : longestPause > MOMENT_NANOS ? longestPause : 0;
        return bytes <= Math.max(SMALL_BYTES, unseen * COPY_BYTES_PER_NANO);
    }

    private BitSet differingRecentPages(CommittedLog seen, int most, byte[] buffer) throws IOException {
        int[] pages = expected.lastChanged(logs.current().wal(), seen, most);
        BitSet differing = new BitSet();
        compare(1, 1, buffer, differing);
        for (int i = 0; i < pages.length; i++) {
            compare(pages[i], 1, buffer, differing);
        }
        return differing;
    }

    private boolean compareSlice(Comparing comparison, CommittedLog seen, long now, byte[] buffer) throws IOException {
        BitSet differing = differingRecentPages(seen, 0, buffer);
        long lastPage = comparison.stamp.size() / pageSize;
        long end = Math.min(lastPage + 1, nextPage + SLICE_BYTES / pageSize);
        for (long page = nextPage; page < end; page += buffer.length / pageSize) {
            compare((int) page, (int) Math.min(buffer.length / pageSize, end - page), buffer, differing);
        }
        if (!confirm(differing, seen, comparison)) {
            return false;
        }
        nextPage = (int) end;
        return end > lastPage && accept(comparison, now);
    }

    private void compare(int first, int count, byte[] buffer, BitSet differing) throws IOException {
        int length = count * pageSize;
        Arrays.fill(buffer, files.main().read((first - 1L) * pageSize, buffer, 0, length), length, (byte) 0);
        for (int i = 0; i < count; i++) {
            if (expected.differs(first + i, buffer, i * pageSize, logs.current().wal())) {
                differing.set(first + i);
            }
        }
    }

    /** Returns false if the log has reset meanwhile, so that there is no telling yet. */
    private boolean confirm(BitSet differing, CommittedLog seen, Comparing comparison) throws IOException {
        if (isExcused(differing, seen, comparison)) {
            return true;
        }
        CommittedLog latest = logs.current().awaitCommitted();
        if (latest != null && latest.log().salts() == seen.log().salts()) {
            LOG.log(
                    Level.DEBUG,
                    "Page {0} of {1} is not what its log has made it",
                    differing.nextSetBit(0),
                    files.path());
            throw gap(comparison);
        }
        return false;
    }

    /** Whether checkpoints that ran while the pages were being read account for all that differ. */
    private boolean isExcused(BitSet differing, CommittedLog seen, Comparing comparison) throws IOException {
        excuse(differing, logs.current(), seen.backfilled(), expected.frame());
        LogFiles next = logs.next();
        if (next != null && !differing.isEmpty() && !comparison.missed) {
            next.look();
            excuse(differing, next, 0, 0);
        }
        return differing.isEmpty();
    }

    private void excuse(BitSet differing, LogFiles source, int backfilled, int copied) throws IOException {
        WalFile wal = source.wal();
        CommittedLog latest = differing.isEmpty() ? null : source.awaitCommitted();
        if (wal == null || latest == null) {
            return;
        }
        WalIndex.Header log = latest.log();
        int last = expected.mayHaveSkippedPages(backfilled) ? log.frames() : latest.attempted();
        differing.andNot(wal.pagesBetween(log, backfilled, last));
        if (!differing.isEmpty()) {
            // A checkpoint after a commit that shrank the database leaves out the pages past that size.
            int kept = wal.fewestPages(log, Math.min(backfilled, copied), last);
            differing.clear(Math.min(kept, Integer.MAX_VALUE - 1) + 1, Integer.MAX_VALUE);
        }
    }

    private GapException gap(Comparing comparison) throws IOException {
        if (!files.hasMode(new FileMode(true, pageSize))) {
            return new GapException(OVERWRITTEN, "it was overwritten, or its journal mode has changed");
        }
        if (comparison.missed) {
            return new GapException(MISSED, "a log came and went before it could be opened");
        }
        LogFiles next = logs.next();
        WalFile following = next == null ? null : next.wal();
        if (following != null && following.wasReset()) {
            return new GapException(MISSED, "its next log was reset before it could be copied");
        }
        return new GapException(
                OVERWRITTEN,
                logs.current().wasRemovedEarly()
                        ? "its log was removed before a checkpoint"
                        : "it was overwritten, or written without its log");
    }

    private boolean accept(Comparing comparison, long now) {
        comparing = null;
        proven = comparison.stamp;
        provenMayHideAWrite = comparison.stampMayHideAWrite;
        provenLog = comparison.before;
        provenAt = now;
        longestPause = 0;
        return true;
    }
}
