package io.rowtail.capture.recording;

import static java.util.Objects.requireNonNull;

import io.rowtail.RowtailException;
import io.rowtail.capture.Status;
import io.rowtail.capture.Status.State;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.format.CorruptDatabaseException;
import io.rowtail.live.CommitAccess;
import io.rowtail.live.LiveDatabase;
import io.rowtail.live.OpenFiles;
import io.rowtail.live.files.GapException;
import io.rowtail.store.Commit;
import io.rowtail.store.NoRoomException;
import io.rowtail.store.Store;
import io.rowtail.store.StoreLostException;
import io.rowtail.support.Backoff;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the store level with the database, whether or not anyone polls. When a {@link JournalSink} ends, it starts another
 * as soon as that can work. Its jobs follow one another, so only one at a time starts or ends a sink.
 */
public final class Recorder implements JournalSink.Owner {
    private static final long RETRY_MILLIS = 250;
    private static final long MAX_RETRY_MILLIS = 30_000;

    /** A sink, and what was known when it began. */
    private record Attempt(JournalSink sink, RecorderState from) {}

    private interface Condition {
        boolean isMet() throws IOException;
    }

    private final Store store;
    private final Jobs jobs;
    private final FoldScheduler folds;
    private final Consumer<String> warnings;
    private final Runnable wakeUp;
    private final RecorderReport report;
    private final GroupSync syncs;
    private final boolean keepOpen;
    private final ScanPacer pacer = new ScanPacer();
    private final Backoff backoff = new Backoff(RETRY_MILLIS, MAX_RETRY_MILLIS);
    private final AtomicReference<@Nullable DatabaseHold> file = new AtomicReference<>();
    private final AtomicReference<@Nullable Attempt> attempt = new AtomicReference<>();
    private volatile RecorderState state = RecorderState.OPENING;
    /** The last step of the first copy, which no new sink may disturb. */
    private volatile CompletableFuture<Boolean> finishingCopy = CompletableFuture.completedFuture(true);

    public Recorder(Store store, Jobs jobs, FoldScheduler folds, StoreOptions options, Runnable wakeUp) {
        this.store = store;
        this.jobs = jobs;
        this.folds = folds;
        this.wakeUp = wakeUp;
        warnings = options.warnings();
        syncs = new GroupSync(store, jobs, wakeUp);
        keepOpen = options.keepOpen();
        report = new RecorderReport(store, jobs, warnings, wakeUp);
    }

    /** Takes over the database. */
    public void start(LiveDatabase database) {
        file.set(new DatabaseHold(database, keepOpen, jobs, warnings));
        jobs.bulk(0, this::follow);
    }

    /** Has a marker journalled as soon as the store is level, for a new reader's snapshots. */
    public void mark() {
        JournalSink current = sink();
        if (current != null) {
            current.mark();
        }
    }

    /** The number of a recent marker, or -1. */
    public long lastMarker() {
        JournalSink current = sink();
        return current == null ? -1 : current.lastMarker();
    }

    private @Nullable JournalSink sink() {
        Attempt current = attempt.get();
        return current == null ? null : current.sink;
    }

    private void followOnce(long delayMillis, Condition isReady) {
        jobs.bulk(delayMillis, () -> {
            if (finishingCopy.isDone() && isReady.isMet()) {
                follow();
            } else {
                followOnce(RETRY_MILLIS, isReady);
            }
        });
    }

    private void follow() throws IOException {
        try {
            if (state != RecorderState.OPENING) {
                store.room().checkDisk(0);
            }
            DatabaseHold hold = openFile();
            follow(hold, hold.database().access());
        } catch (NoRoomException | RowtailException e) {
            state = state.after(e);
            letGoBecause(e);
            jobs.bulk(RETRY_MILLIS, this::follow);
        }
    }

    private void follow(DatabaseHold hold, CommitAccess log) {
        folds.setUrgent(false);
        boolean mayResume = state == RecorderState.OPENING
                && store.isReady()
                && store.head().pageSize() == log.pageSize();
        JournalSink next = new JournalSink(log, store, jobs, this, state.reason);
        attempt.set(new Attempt(next, state));
        try {
            hold.renew();
            log.follow(mayResume ? store.head().log() : null, next);
        } catch (IOException | RuntimeException e) {
            next.stopped(e);
        }
    }

    /** The file that now has the path. Whoever chose the database has not chosen what a new link leads to. */
    private DatabaseHold openFile() throws IOException {
        DatabaseHold hold = file.get();
        if (hold == null || !hold.database().isInPlace()) {
            closeFile();
            if (!OpenFiles.locate(store.database()).equals(store.database())) {
                throw new RowtailException(
                        "%s now leads through a symbolic link to another file. Put the database back, or restart Rowtail to have it look at the link."
                                .formatted(store.database()));
            }
            hold = new DatabaseHold(LiveDatabase.open(store.database()), keepOpen, jobs, warnings);
            file.set(hold);
        }
        return hold;
    }

    @Override
    public void entered(JournalSink.Phase phase) {
        report.entered(phase);
        store.showLevel(phase == JournalSink.Phase.LEVEL);
        if (phase == JournalSink.Phase.LEVEL) {
            state = RecorderState.LEVEL;
            backoff.reset();
        }
        wakeUp.run();
    }

    @Override
    public void paused(String reason) {
        store.showLevel(false);
        report.waiting(reason + ".");
    }

    @Override
    public void written() {
        syncs.request();
    }

    @Override
    public void caughtUp(Commit former, Commit catchUp) {
        report.caughtUp(former, catchUp);
    }

    @Override
    public void copied(Commit first) {
        CompletableFuture<Boolean> finishing = new CompletableFuture<>();
        finishingCopy = finishing;
        jobs.bulk(0, () -> {
            store.finishCopy(first, jobs::isCancelled);
            finishing.complete(true);
            wakeUp.run();
        });
    }

    @Override
    public void ended(Throwable cause) {
        store.showLevel(false);
        jobs.bulk(0, () -> {
            Attempt ended = requireNonNull(attempt.get());
            closeSink();
            syncs.request();
            if (cause instanceof StoreLostException lost) {
                throw lost;
            }
            RecorderState before = state;
            state = before.after(cause);
            if (cause instanceof GapException gap) {
                scanAgain(ended, before, gap);
            } else if (cause instanceof IOException || cause instanceof RowtailException) {
                waitAfter(cause);
            } else {
                throw new IllegalStateException("Following " + store.database() + " failed.", cause);
            }
            wakeUp.run();
        });
    }

    private void scanAgain(Attempt ended, RecorderState before, GapException gap) throws IOException {
        requireNonNull(file.get()).renew();
        report.gap(gap);
        if (!ended.sink.isLevel()) {
            report.cutShort(gap, ended.sink.log().isWal());
        }
        FileScan scan = ended.sink.scan();
        // Every start has one scan, which is no reason to put off the next.
        boolean wasFirst = ended.from == RecorderState.OPENING && ended.sink.isLevel();
        long delay = pacer.delayMillis(wasFirst ? 0 : scan.workNanos(), scan.endedAt(), jobs.nanoTime());
        // A scan of a file that is still being copied over ends at once, so its pace alone would be no pause.
        boolean isStillCopied = before == RecorderState.OVERWRITTEN && gap.kind() == GapException.Kind.OVERWRITTEN;
        followOnce(isStillCopied ? Math.max(delay, RETRY_MILLIS) : delay, () -> true);
    }

    private void waitAfter(Throwable cause) throws IOException {
        letGoBecause(cause);
        folds.setUrgent(cause instanceof NoRoomException);
        if (cause instanceof CorruptDatabaseException) {
            LiveDatabase database = requireNonNull(file.get()).database();
            Object version = database.version();
            long deadline = jobs.nanoTime() + TimeUnit.MILLISECONDS.toNanos(MAX_RETRY_MILLIS);
            followOnce(RETRY_MILLIS, () -> !version.equals(database.version()) || jobs.nanoTime() - deadline >= 0);
        } else {
            boolean journalIsFull = cause instanceof NoRoomException room && room.journalIsFull();
            followOnce(nextDelay(), () -> !(journalIsFull && store.room().awaitsDelivery()));
        }
    }

    /** Each attempt costs a scan, so a cause that persists is tried less and less often. */
    private long nextDelay() {
        long delay = backoff.millis();
        backoff.grow();
        return delay;
    }

    private void letGoBecause(Throwable cause) throws IOException {
        DatabaseHold hold = file.get();
        if (hold != null) {
            hold.letGo();
        }
        report.waiting(
                cause instanceof CorruptDatabaseException
                        ? "it is incomplete, as it is while a file is being copied over it. If no copy is under way, it is"
                                + " damaged: check it with PRAGMA integrity_check, and repair or restore it."
                        : String.valueOf(cause.getMessage()));
    }

    /** A stream that has not begun, as it starts only once the store is level, is not yet following. */
    public Status status(boolean hasBegun) {
        JournalSink current = sink();
        State now = report.state();
        return new Status(
                now == State.FOLLOWING && !hasBegun ? State.CATCHING_UP : now,
                now == State.WAITING ? report.problem() : null,
                current == null ? 0 : current.scan().scannedBytes(),
                current == null ? 0 : current.scan().fileBytes(),
                store.journalBytes(),
                current == null ? 0 : current.log().walBytes(),
                List.of(),
                false,
                0,
                Map.of(),
                0);
    }

    /** Discards any unfinished transaction or copy. */
    private void closeSink() throws IOException {
        Attempt current = attempt.getAndSet(null);
        if (current != null) {
            current.sink.close();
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
