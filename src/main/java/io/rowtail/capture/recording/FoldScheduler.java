package io.rowtail.capture.recording;

import static java.lang.System.Logger.Level.DEBUG;
import static java.lang.System.Logger.Level.WARNING;

import io.rowtail.store.Store;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Saves the cursors' positions, and now and then folds the commits that all of them have released. Thread-safe.
 */
public final class FoldScheduler {
    private static final System.Logger LOG = System.getLogger(FoldScheduler.class.getName());
    private static final long UPKEEP_MILLIS = 1000;

    /** Waiting lets one write to the base stand for many commits, and one sync for many pages. */
    private static final long FOLD_BYTES = 1 << 30;

    private static final long SMALL_BYTES = 1 << 20;
    private static final long FOLD_NANOS = 60_000_000_000L;

    private final Store store;
    private final Jobs jobs;
    private final Jobs.Job betweenFolds;
    private final long foldBytes;
    private final Consumer<String> warnings;
    private final AtomicBoolean upkeepQueued = new AtomicBoolean();
    private final AtomicBoolean reminderQueued = new AtomicBoolean();
    private volatile boolean isUrgent;
    private volatile long foldedAt;

    // Guarded by this.

    private boolean cannotSave;
    private boolean cannotFold;
    private long lastTarget = -1;

    /** @param betweenFolds runs at the end of each upkeep, and no fold begins until it returns */
    public FoldScheduler(
            Store store, Jobs jobs, long journalLimitBytes, Consumer<String> warnings, Jobs.Job betweenFolds) {
        this.store = store;
        this.jobs = jobs;
        this.betweenFolds = betweenFolds;
        this.warnings = warnings;
        foldBytes = Math.min(FOLD_BYTES, journalLimitBytes / 4);
        foldedAt = jobs.nanoTime();
    }

    /** Call it when a cursor has moved, or left. */
    public void queueUpkeep() {
        if (store.isReady() && !upkeepQueued.get() && upkeepQueued.compareAndSet(false, true)) {
            jobs.bulk(UPKEEP_MILLIS, this::upkeep);
        }
    }

    /** Says whether capture is held up until the journal is folded. */
    void setUrgent(boolean urgent) {
        isUrgent = urgent;
        if (urgent) {
            queueUpkeep();
        }
    }

    /** Folds on this thread, unless there is little to gain. */
    public synchronized void foldNow() throws IOException {
        long target = store.cursors().released();
        if (isFoldDue(true)) {
            saveAndFold(target);
        }
    }

    private synchronized void upkeep() throws IOException {
        upkeepQueued.set(false);
        long target = store.cursors().released();
        saveAndFold(isFoldDue(target == lastTarget) ? target : -1);
        lastTarget = target;
        betweenFolds.run();

        boolean isLeft = store.cursors().released() > store.base().number();
        if (cannotSave || (isLeft && (store.journalBytes() >= SMALL_BYTES || isFoldDue(false)))) {
            queueUpkeep();
        } else if (isLeft && reminderQueued.compareAndSet(false, true)) {
            jobs.bulk(TimeUnit.NANOSECONDS.toMillis(foldedAt + FOLD_NANOS - jobs.nanoTime()), () -> {
                reminderQueued.set(false);
                queueUpkeep();
            });
        }
    }

    private boolean isFoldDue(boolean isQuiet) {
        long bytes = store.journalBytes();
        return bytes >= foldBytes
                || isUrgent
                || (isQuiet && bytes >= SMALL_BYTES)
                || jobs.nanoTime() - foldedAt > FOLD_NANOS;
    }

    /** If saving fails the old positions stand, so a full disk only puts the upkeep off. */
    private void saveAndFold(long wanted) throws IOException {
        long target = -1;
        try {
            target = store.cursors().raiseFloors(wanted);
            cannotSave = false;
        } catch (IOException e) {
            if (!cannotSave) {
                warnings.accept("Cannot save the position in %s, and will keep trying: %s".formatted(store.name(), e));
            }
            cannotSave = true;
        }
        if (target > store.base().number()) {
            fold(target);
        }
    }

    private void fold(long target) throws IOException {
        boolean hasRoom = store.room().allowsFold();
        if (hasRoom) {
            LOG.log(DEBUG, () -> "Folding the journal in %s up to transaction %d".formatted(store.name(), target));
            store.fold(target, jobs::isCancelled);
            foldedAt = jobs.nanoTime();
        } else if (!cannotFold) {
            LOG.log(
                    WARNING,
                    () -> "Putting off folding the journal in %s, as the disk has no room for the base copy to grow"
                            .formatted(store.name()));
        }
        cannotFold = !hasRoom;
    }
}
