package io.rowtail.capture.recording;

import io.rowtail.Backoff;
import io.rowtail.RowtailException;
import io.rowtail.capture.Status;
import io.rowtail.capture.Status.State;
import io.rowtail.capture.StreamProgress;
import io.rowtail.store.Commit;
import io.rowtail.store.NoRoomException;
import io.rowtail.store.Store;
import io.rowtail.store.StoreLostException;
import io.rowtail.wal.GapException;
import io.rowtail.wal.LiveDatabase;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the store level with the database, whether or not anyone polls. When an {@link Attachment} ends, it lets go of
 * the database altogether, and attaches again as soon as that can work.
 */
public final class Recorder implements Attachment.Listener {
    /** Syncing without a break would slow the application's own syncs, and wake the decoder for every commit. */
    private static final long SYNC_PAUSE_NANOS = 3_000_000;

    private static final long RETRY_MILLIS = 250;
    private static final long MAX_RETRY_MILLIS = 30_000;

    private final Store store;
    private final Jobs jobs;
    private final FoldScheduler folds;
    private final Consumer<String> warnings;
    private final Runnable wakeUp;
    private final AtomicBoolean syncQueued = new AtomicBoolean();
    private final AtomicReference<@Nullable Attachment> attachment = new AtomicReference<>();
    private final Backoff backoff = new Backoff(RETRY_MILLIS, MAX_RETRY_MILLIS);
    private volatile State state;
    private volatile @Nullable String problem;
    private volatile @Nullable Commit firstCommit;
    private volatile boolean journalIsFull;

    private volatile long syncedAt = System.nanoTime();

    public Recorder(Store store, Jobs jobs, FoldScheduler folds, Consumer<String> warnings, Runnable wakeUp) {
        this.store = store;
        this.jobs = jobs;
        this.folds = folds;
        this.warnings = warnings;
        this.wakeUp = wakeUp;
        state = store.isReady() ? State.CATCHING_UP : State.COPYING;
    }

    /** Takes over the database. */
    public void start(LiveDatabase database) {
        attach(database, store.isReady() && store.head().pageSize() == database.pageSize());
    }

    private void attach(LiveDatabase database, boolean mayContinue) {
        Attachment next = new Attachment(database, store, jobs, this);
        attachment.set(next);
        jobs.bulk(0, () -> {
            try {
                database.follow(mayContinue ? store.head().log() : null, next);
            } catch (IOException | RuntimeException e) {
                next.stopped(e);
            }
        });
    }

    @Override
    public void scanning(Attachment.Scan scan) {
        state = switch (scan) {
            case COPY -> State.COPYING;
            case CATCH_UP -> State.CATCHING_UP;
            case VERIFY, DONE -> State.FOLLOWING;
        };
        if (scan == Attachment.Scan.DONE) {
            problem = null;
            backoff.reset();
        }
        wakeUp.run();
    }

    /** The first commit after a pause is synced at once. Those that follow go in groups, a few milliseconds apart. */
    @Override
    public void written() {
        if (syncQueued.compareAndSet(false, true)) {
            jobs.sync(Math.max(0, syncedAt + SYNC_PAUSE_NANOS - System.nanoTime()), this::sync);
        }
    }

    private void sync() throws IOException {
        store.sync();
        wakeUp.run();
        syncedAt = System.nanoTime();
        syncQueued.set(false);
        if (!store.isSynced()) {
            written();
        }
    }

    @Override
    public void copied(Commit first) {
        firstCommit = first;
        jobs.bulk(0, () -> {
            store.finishCopy(first, jobs::isCancelled);
            wakeUp.run();
        });
    }

    @Override
    public void ended(Attachment ended, Throwable cause) {
        jobs.bulk(0, () -> {
            attachment.set(null);
            ended.close();
            written();
            if (cause instanceof StoreLostException lost) {
                throw lost;
            }
            if (cause instanceof GapException && backoff.millis() == 0) {
                warnings.accept("Catching up with %s, because %s.".formatted(store.database(), cause.getMessage()));
                state = State.CATCHING_UP;
            } else if (cause instanceof GapException
                    || cause instanceof IOException
                    || cause instanceof RowtailException) {
                waitBecause(cause.getMessage());
            } else {
                throw new IllegalStateException("Following " + store.database() + " failed.", cause);
            }
            journalIsFull = cause instanceof NoRoomException room && room.journalIsFull();
            folds.setUrgent(cause instanceof NoRoomException);
            // Each attempt costs a scan, so a cause that persists is tried less and less often.
            long delay = backoff.millis();
            backoff.grow();
            wakeUp.run();
            jobs.bulk(delay, this::reattach);
        });
    }

    private void reattach() throws IOException {
        boolean isFinishingCopy = firstCommit != null && !store.isReady();
        if (!isFinishingCopy && !(journalIsFull && store.hasUnfolded())) {
            try {
                store.room().checkDisk(0);
                LiveDatabase database = LiveDatabase.open(store.database());
                journalIsFull = false;
                folds.setUrgent(false);
                attach(database, false);
                return;
            } catch (NoRoomException | RowtailException e) {
                waitBecause(e.getMessage());
            }
        }
        jobs.bulk(RETRY_MILLIS, this::reattach);
    }

    private void waitBecause(@Nullable String reason) {
        if (state != State.WAITING) {
            warnings.accept("Let go of %s, and will catch up with it later: %s".formatted(store.database(), reason));
        }
        problem = reason;
        state = State.WAITING;
        wakeUp.run();
    }

    public Status status(StreamProgress progress) {
        Attachment current = attachment.get();
        State now = state;
        return new Status(
                store.isReady() || now == State.WAITING ? now : State.COPYING,
                now == State.WAITING ? problem : null,
                current == null ? 0 : current.scannedBytes(),
                current == null ? 0 : current.fileBytes(),
                store.journalBytes(),
                current == null ? 0 : current.database().walBytes(),
                progress.tables(),
                progress.snapshotPending(),
                progress.snapshotTablesLeft());
    }

    /** Call it after the jobs are cancelled. */
    public void close() throws IOException {
        Attachment current = attachment.getAndSet(null);
        if (current != null) {
            current.close();
        }
    }
}
