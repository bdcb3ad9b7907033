package io.rowtail.live.rollback;

import static io.rowtail.live.files.GapException.Kind.OVERWRITTEN;
import static io.rowtail.live.files.GapException.Kind.UNJOURNALLED;

import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.FileStamp;
import io.rowtail.live.files.GapException;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Rules out writes to the main file that no journal accounts for: those of a connection without a journal, committed or
 * not, and a copy over the file. It goes by the file's stamp, and where nothing else tells, by its lock. Not thread-safe.
 */
final class UnjournalledWrites {
    private static final long LOCK_PROBE_NANOS = 50_000_000;
    /** SQLite cuts the file to a smaller size just after removing the journal. */
    private static final Duration TRUNCATION = Duration.ofMillis(10);

    private final DatabaseFiles files;
    /** The file's stamp when it last held the known version; null while a journal accounts for any change. */
    private @Nullable FileStamp accounted;

    private boolean stampMayHideAWrite;
    private boolean hasSeenJournal;
    private boolean isCounted = true;
    private boolean isLocked;
    private long probedAt;

    UnjournalledWrites(DatabaseFiles files) {
        this.files = files;
    }

    /** Forgets the file, but not what is known of its writer's locks. */
    void startOver() {
        accounted = null;
        hasSeenJournal = false;
    }

    /** Whether the stamp alone proves that nothing has been written. */
    boolean isUntouched(FileStamp stamp) {
        return stamp.equals(accounted) && !stampMayHideAWrite;
    }

    /** Takes the stamp of a file that has no transaction pending. False if something has written it. */
    boolean account(FileStamp stamp, boolean mayHideAWrite) {
        boolean isSame = accounted == null || stamp.equals(accounted);
        accounted = stamp;
        stampMayHideAWrite = mayHideAWrite;
        return isSame;
    }

    /**
     * Proves that pages which have just been read are those that the last transaction left. False asks for another call.
     *
     * @param stamp from after the reading
     */
    boolean provesEnd(RollbackSequence.Ending end, boolean shrank, FileStamp stamp, boolean mayHideAWrite) {
        if (!stamp.equals(end.main()) || end.writtenAfter().compareTo(shrank ? TRUNCATION : Duration.ZERO) > 0) {
            throw new GapException(UNJOURNALLED, "it was written again, without a journal, before a commit was copied");
        }
        if (!mayHideAWrite) {
            journalled(stamp);
        }
        return !mayHideAWrite;
    }

    /** Says that a transaction has ended, and left this stamp; null if the next one has begun. */
    void journalled(@Nullable FileStamp stamp) {
        accounted = stamp;
        stampMayHideAWrite = false;
        hasSeenJournal = true;
        isCounted = true;
    }

    /**
     * Says what a write without a journal was. A commit raises the change counter, and until then its writer has a lock or
     * a journal that it reuses. Anything else may be a copy that has only begun.
     */
    GapException explain(int commits, FileStamp stamp, FileStamp idleJournal) throws IOException {
        boolean isSqlites = commits >= 0
                && (idleJournal.isNoOlderThan(stamp)
                        || (commits > 0 && !hasSeenJournal)
                        || files.lock().mayHaveWriter());
        return isSqlites
                ? new GapException(UNJOURNALLED, "it was written without a journal that names the pages")
                : new GapException(OVERWRITTEN, "it was overwritten, or written without its journal");
    }

    /**
     * Whether the file holds no uncommitted page for as long as its stamp stays. A writer without a journal shows only by its
     * lock, but asking for that could make a writer without a busy timeout fail. So it is not asked where journals are seen.
     */
    boolean isCommitted(FileStamp stamp, FileStamp idleJournal, long now) throws IOException {
        if (hasSeenJournal) {
            return true;
        }
        if (stampMayHideAWrite || (isLocked && now - probedAt < LOCK_PROBE_NANOS)) {
            return false;
        }
        if (idleJournal.isNoOlderThan(stamp)) {
            isCounted = !files.lock().isKeptExclusively(idleJournal);
            return true;
        }
        probedAt = now;
        isLocked = files.lock().mayHaveWriter();
        isCounted &= !isLocked;
        return !isLocked && files.stampInPlace().equals(stamp);
    }

    /** Whether the application has been seen to remove its journals. */
    boolean hasSeenJournal() {
        return hasSeenJournal;
    }

    /** Whether a lock was in the way of the last {@link #isCommitted}. */
    boolean isLocked() {
        return isLocked;
    }

    /** False if a connection has kept its lock, since the change counter then misses commits. */
    boolean isCounted() {
        return isCounted;
    }
}
