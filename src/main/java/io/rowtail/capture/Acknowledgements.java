package io.rowtail.capture;

import io.rowtail.store.Position;
import io.rowtail.store.Store;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Works out which commits are no longer needed, and folds them into the base now and then. Thread-safe. */
final class Acknowledgements {
    private static final long UPKEEP_MILLIS = 1000;
    /** Waiting lets one write to the base stand for many commits, and one sync for many pages. */
    private static final long FOLD_BYTES = 1 << 30;

    private static final long SMALL_BYTES = 1 << 20;
    private static final long FOLD_NANOS = 60_000_000_000L;

    private final Store store;
    private final CaptureOptions options;
    private final Jobs jobs;
    private final AtomicBoolean upkeepQueued = new AtomicBoolean();
    private final AtomicBoolean reminderQueued = new AtomicBoolean();
    private volatile @Nullable Position acknowledged;
    private volatile long decoded = -1;
    private volatile long lastWithEvents = -1;
    private volatile boolean isUrgent;
    private boolean hasWarned;
    private long lastTarget = -1;
    private volatile long foldedAt = System.nanoTime();

    Acknowledgements(Store store, CaptureOptions options, Jobs jobs, @Nullable Position start) {
        this.store = store;
        this.options = options;
        this.jobs = jobs;
        acknowledged = start;
    }

    synchronized void acknowledge(Position position) {
        Position old = acknowledged;
        if (position.store().equals(store.id()) && (old == null || position.isAfter(old))) {
            acknowledged = position;
            queueUpkeep();
        }
    }

    /** Call it before a transaction's first event can leave. */
    void delivering(long transaction) {
        lastWithEvents = transaction;
    }

    void decoded(long transaction) {
        decoded = transaction;
        queueUpkeep();
    }

    long decoded() {
        return decoded;
    }

    /** Commits without events need no acknowledgement of their own. */
    private long releasable(@Nullable Position position) {
        long finished = decoded; // Read first: events of any commit up to here are in lastWithEvents already.
        long safe = position == null ? -1 : position.transaction() - (position.endsTransaction() ? 0 : 1);
        return safe >= lastWithEvents ? finished : Math.min(safe, finished);
    }

    /** Says whether capture is held up until the journal is folded. */
    void setUrgent(boolean urgent) {
        isUrgent = urgent;
        if (urgent && store.isReady()) {
            queueUpkeep();
        }
    }

    private void queueUpkeep() {
        if (!upkeepQueued.get() && upkeepQueued.compareAndSet(false, true)) {
            jobs.bulk(UPKEEP_MILLIS, this::upkeep);
        }
    }

    private void upkeep() throws IOException {
        Position position = acknowledged;
        long target = releasable(position);
        boolean folding = target > store.base().number() && isFoldDue(target == lastTarget);
        lastTarget = target;
        // A fold must not pass the saved position. The first is saved at once, to tell a reset from a first start.
        if (folding || !options.callerKeepsPosition || store.acknowledged() == null) {
            try {
                store.update(position, labels -> {});
                hasWarned = false;
            } catch (IOException e) {
                // The old position stands, so a full disk only puts this off.
                if (!hasWarned) {
                    hasWarned = true;
                    options.warnings.accept(
                            "Cannot save the position in %s, and will keep trying: %s".formatted(store.name(), e));
                }
                jobs.bulk(UPKEEP_MILLIS, this::upkeep);
                return;
            }
        }
        if (folding && store.room().allowsFold()) {
            store.fold(target, jobs::isCancelled);
            foldedAt = System.nanoTime();
        }
        upkeepQueued.set(false);
        boolean isLeft = releasable(acknowledged) > store.base().number();
        if (!Objects.equals(position, acknowledged)
                || (isLeft && (store.journalBytes() >= SMALL_BYTES || isFoldDue(false)))) {
            queueUpkeep();
        } else if (isLeft && reminderQueued.compareAndSet(false, true)) {
            jobs.bulk(TimeUnit.NANOSECONDS.toMillis(foldedAt + FOLD_NANOS - System.nanoTime()), () -> {
                reminderQueued.set(false);
                queueUpkeep();
            });
        }
    }

    private boolean isFoldDue(boolean isQuiet) {
        long bytes = store.journalBytes();
        return bytes >= Math.min(FOLD_BYTES, options.journalLimitBytes / 4)
                || isUrgent
                || (isQuiet && bytes >= SMALL_BYTES)
                || System.nanoTime() - foldedAt > FOLD_NANOS;
    }

    /** Call it after the jobs are cancelled. */
    void save() throws IOException {
        store.update(acknowledged, labels -> {});
    }
}
