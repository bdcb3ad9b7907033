package io.rowtail.capture.recording;

import io.rowtail.Backoff;
import io.rowtail.RowtailException;
import io.rowtail.capture.Status;
import io.rowtail.capture.Status.State;
import io.rowtail.capture.StoreOptions;
import io.rowtail.capture.StreamProgress;
import io.rowtail.format.CorruptDatabaseException;
import io.rowtail.live.CommitAccess;
import io.rowtail.live.LiveDatabase;
import io.rowtail.live.files.GapException;
import io.rowtail.live.follow.CommitSink;
import io.rowtail.store.Commit;
import io.rowtail.store.NoRoomException;
import io.rowtail.store.Store;
import io.rowtail.store.StoreLostException;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the store level with the database, whether or not anyone polls. When a {@link JournalSink} ends, it starts another
 * as soon as that can work. Its jobs follow one another, so only one at a time starts or ends a sink.
 */
public final class Recorder implements JournalSink.Listener {
    private static final long RETRY_MILLIS = 250;
    private static final long MAX_RETRY_MILLIS = 30_000;

    /** What the next sink has to allow for. */
    private enum After {
        OPENING,
        /** The store was level. If a scan is needed, nothing else has gone wrong. */
        LEVEL,
        GAP,
        FULL_JOURNAL
    }

    private final Store store;
    private final Jobs jobs;
    private final FoldScheduler folds;
    private final Consumer<String> warnings;
    private final Runnable wakeUp;
    private final RecorderReport report;
    private final GroupSync syncs;
    private final HoldPolicy holdPolicy;
    private final ScanPacer pacer = new ScanPacer();
    private final Backoff backoff = new Backoff(RETRY_MILLIS, MAX_RETRY_MILLIS);
    private final AtomicReference<@Nullable DatabaseHold> file = new AtomicReference<>();
    private final AtomicReference<@Nullable JournalSink> sink = new AtomicReference<>();
    private volatile boolean isCopied;
    /** Whether the last sink ended at a write that only a scan can find. */
    private volatile boolean isRescanning;

    /** Whether a copy over the file may be under way. Only a scan that ends can tell that it is not. */
    private volatile boolean mayBeIncomplete;

    private volatile After after = After.OPENING;

    public Recorder(Store store, Jobs jobs, FoldScheduler folds, StoreOptions options, Runnable wakeUp) {
        this.store = store;
        this.jobs = jobs;
        this.folds = folds;
        this.wakeUp = wakeUp;
        warnings = options.warnings();
        syncs = new GroupSync(store, jobs, wakeUp);
        holdPolicy = new HoldPolicy(options.keepOpen());
        report = new RecorderReport(store, warnings);
    }

    /** Takes over the database. */
    public void start(LiveDatabase database) {
        file.set(new DatabaseHold(database, holdPolicy, jobs, warnings));
        jobs.bulk(0, this::follow);
    }

    /** Has a marker journalled as soon as the store is level, for a new reader's snapshots. */
    public void mark() {
        JournalSink current = sink.get();
        if (current != null) {
            current.mark();
        }
    }

    /** The number of a recent marker, or -1. */
    public long lastMarker() {
        JournalSink current = sink.get();
        return current == null ? -1 : current.lastMarker();
    }

    private void follow() throws IOException {
        boolean isFinishingCopy = isCopied && !store.isReady();
        if (!isFinishingCopy && !(after == After.FULL_JOURNAL && store.hasUnfolded())) {
            try {
                if (after != After.OPENING) {
                    store.room().checkDisk(0);
                }
                DatabaseHold hold = openFile();
                follow(hold, hold.database().access());
                return;
            } catch (NoRoomException | RowtailException e) {
                after = after == After.FULL_JOURNAL ? after : After.GAP;
                mayBeIncomplete |= e instanceof RowtailException;
                letGoBecause(e);
            }
        }
        jobs.bulk(RETRY_MILLIS, this::follow);
    }

    private void follow(DatabaseHold hold, CommitAccess log) {
        folds.setUrgent(false);
        boolean mayResume =
                after == After.OPENING && store.isReady() && store.head().pageSize() == log.pageSize();
        JournalSink next = new JournalSink(log, store, jobs, this, reason());
        sink.set(next);
        try {
            if (log.isWal()) {
                hold.begin(log);
            } else {
                hold.letGo(); // Here the same lock would keep every writer out.
            }
            log.follow(mayResume ? store.head().log() : null, next);
        } catch (IOException | RuntimeException e) {
            next.stopped(e);
        }
    }

    private FileScan.Reason reason() {
        if (mayBeIncomplete) {
            return isRescanning ? FileScan.Reason.WRITTEN_SINCE_OVERWRITE : FileScan.Reason.OVERWRITE;
        }
        return after == After.LEVEL ? FileScan.Reason.ROUTINE : FileScan.Reason.GAP;
    }

    /** The file that the path now leads to. */
    private DatabaseHold openFile() throws IOException {
        DatabaseHold hold = file.get();
        if (hold == null || !hold.database().isInPlace()) {
            closeFile();
            hold = new DatabaseHold(LiveDatabase.open(store.database()), holdPolicy, jobs, warnings);
            file.set(hold);
        }
        return hold;
    }

    @Override
    public void entered(JournalSink.Phase phase) {
        report.entered(phase);
        if (phase == JournalSink.Phase.LEVEL) {
            after = After.LEVEL;
            mayBeIncomplete = false;
            backoff.reset();
            holdPolicy.scanEnded(jobs.nanoTime());
        }
        wakeUp.run();
    }

    @Override
    public void paused(String reason) {
        waitBecause(reason + ".");
    }

    @Override
    public void written() {
        holdPolicy.active(jobs.nanoTime());
        syncs.request();
    }

    @Override
    public void caughtUp(Commit former, Commit catchUp) {
        report.caughtUp(former, catchUp);
    }

    @Override
    public void copied(Commit first) {
        isCopied = true;
        jobs.bulk(0, () -> {
            store.finishCopy(first, jobs::isCancelled);
            wakeUp.run();
        });
    }

    @Override
    public void ended(JournalSink ended, Throwable cause) {
        jobs.bulk(0, () -> {
            closeSink();
            syncs.request();
            if (cause instanceof StoreLostException lost) {
                throw lost;
            }
            boolean wasRescanning = isRescanning;
            isRescanning = cause instanceof GapException gap && gap.kind() == GapException.Kind.UNJOURNALLED;
            if (cause instanceof GapException gap) {
                report.gap(String.valueOf(gap.getMessage()), isRescanning);
                jobs.bulk(isRescanning ? delayOfRescan(ended, wasRescanning) : delayOfCatchUp(gap), this::follow);
            } else if (cause instanceof IOException || cause instanceof RowtailException) {
                waitAfter(cause);
            } else {
                throw new IllegalStateException("Following " + store.database() + " failed.", cause);
            }
            wakeUp.run();
        });
    }

    /** In some journal modes this is how every commit is found, so it is no cause for a warning unless it stops working. */
    private long delayOfRescan(JournalSink ended, boolean wasRescanning) {
        long now = jobs.nanoTime();
        FileScan scan = ended.scan();
        long delay = pacer.delayMillis(
                wasRescanning || !ended.isLevel() ? scan.workNanos() : 0, scan.endedAt(), ended.isLevel(), now);
        if (pacer.isStuck(now)) {
            waitBecause("it is written more often than it can be scanned, and its journals do not tell where. "
                    + CommitSink.ADVICE + ".");
        }
        after = after == After.OPENING ? After.GAP : after;
        return delay;
    }

    private long delayOfCatchUp(GapException gap) {
        after = After.GAP;
        if (gap.kind() == GapException.Kind.OVERWRITTEN) {
            // A scan of a file that is still being written ends at once, so it costs little to keep trying.
            long delay = mayBeIncomplete ? RETRY_MILLIS : 0;
            mayBeIncomplete = true;
            return delay;
        }
        return holdPolicy.missed(jobs.nanoTime()) ? 0 : nextDelay();
    }

    private void waitAfter(Throwable cause) throws IOException {
        letGoBecause(cause);
        folds.setUrgent(cause instanceof NoRoomException);
        mayBeIncomplete |= cause instanceof RowtailException;
        DatabaseHold hold = file.get();
        if (cause instanceof CorruptDatabaseException && hold != null) {
            after = After.GAP;
            long deadline = jobs.nanoTime() + TimeUnit.MILLISECONDS.toNanos(MAX_RETRY_MILLIS);
            awaitChange(hold.database(), hold.database().version(), deadline);
        } else {
            after = cause instanceof NoRoomException room && room.journalIsFull() ? After.FULL_JOURNAL : After.GAP;
            jobs.bulk(nextDelay(), this::follow);
        }
    }

    /** Each attempt costs a scan, so a cause that persists is tried less and less often. */
    private long nextDelay() {
        long delay = backoff.millis();
        backoff.grow();
        return delay;
    }

    private void awaitChange(LiveDatabase database, Object version, long deadline) {
        jobs.bulk(RETRY_MILLIS, () -> {
            if (version.equals(database.version()) && jobs.nanoTime() - deadline < 0) {
                awaitChange(database, version, deadline);
            } else {
                follow();
            }
        });
    }

    private void letGoBecause(Throwable cause) throws IOException {
        DatabaseHold hold = file.get();
        if (hold != null) {
            hold.letGo();
        }
        waitBecause(
                cause instanceof CorruptDatabaseException
                        ? "it is incomplete, as it is while a file is being copied over it. If no copy is under way, it is"
                                + " damaged: check it with PRAGMA integrity_check, and repair or restore it."
                        : cause.getMessage());
    }

    private void waitBecause(@Nullable String reason) {
        report.waiting(String.valueOf(reason));
        wakeUp.run();
    }

    public Status status(StreamProgress progress) {
        JournalSink current = sink.get();
        State now = report.state();
        return new Status(
                now,
                now == State.WAITING ? report.problem() : null,
                current == null ? 0 : current.scan().scannedBytes(),
                current == null ? 0 : current.scan().fileBytes(),
                store.journalBytes(),
                current == null ? 0 : current.log().walBytes(),
                progress.tables(),
                progress.snapshotPending(),
                progress.snapshotTablesLeft());
    }

    /** Discards any unfinished transaction or copy. */
    private void closeSink() throws IOException {
        JournalSink current = sink.getAndSet(null);
        if (current != null) {
            current.close();
            store.dropUnfinished();
        }
    }

    private void closeFile() throws IOException {
        DatabaseHold hold = file.getAndSet(null);
        if (hold != null) {
            try (LiveDatabase database = hold.database()) {
                hold.letGo();
            }
        }
    }

    /** Lets go of the database. Call it after the jobs are cancelled; a second call waits for the first. */
    public synchronized void close() throws IOException {
        try {
            closeSink();
        } finally {
            closeFile();
        }
    }
}
