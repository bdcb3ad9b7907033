package io.rowtail.capture.recording;

import static java.lang.System.Logger.Level.DEBUG;
import static java.lang.System.Logger.Level.WARNING;

import io.rowtail.store.Position;
import io.rowtail.store.Store;
import io.rowtail.store.Watermark;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Saves the acknowledged position, and now and then folds the commits behind the watermark into the base. Thread-safe.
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
    private final long foldBytes;
    private final Consumer<String> warnings;
    private final AtomicBoolean upkeepQueued = new AtomicBoolean();
    private final AtomicBoolean reminderQueued = new AtomicBoolean();
    private volatile boolean isUrgent;
    private volatile long foldedAt;

    // Guarded by this.
    private Watermark watermark;
    private boolean callerKeepsPosition;
    private boolean cannotSave;
    private boolean cannotFold;
    private long lastTarget = -1;

    public FoldScheduler(Store store, Jobs jobs, long journalLimitBytes, Consumer<String> warnings) {
        this.store = store;
        watermark = new Watermark(store.id(), null);
        this.jobs = jobs;
        this.warnings = warnings;
        foldBytes = Math.min(FOLD_BYTES, journalLimitBytes / 4);
        foldedAt = jobs.nanoTime();
    }

    /** Goes by another reader's watermark from now on. Waits for a fold that is under way. */
    public synchronized void follow(Watermark next, boolean readerKeepsPosition) {
        watermark = next;
        callerKeepsPosition = readerKeepsPosition;
    }

    /** Call it when the watermark has moved. */
    public void queueUpkeep() {
        if (!upkeepQueued.get() && upkeepQueued.compareAndSet(false, true)) {
            jobs.bulk(UPKEEP_MILLIS, this::upkeep);
        }
    }

    /** Says whether capture is held up until the journal is folded. */
    void setUrgent(boolean urgent) {
        isUrgent = urgent;
        if (urgent && store.isReady()) {
            queueUpkeep();
        }
    }

    /** Folds on this thread, unless there is little to gain. */
    public synchronized void foldNow() throws IOException {
        Position position = watermark.acknowledged();
        long target = watermark.releasable(position);
        if (target > store.base().number() && isFoldDue(true) && save(position)) {
            fold(target);
        }
    }

    private synchronized void upkeep() throws IOException {
        Position position = watermark.acknowledged();
        long target = watermark.releasable(position);
        boolean folding = target > store.base().number() && isFoldDue(target == lastTarget);
        if (target != lastTarget) {
            store.noteDelivered(target);
        }
        lastTarget = target;
        // A fold must not pass the saved position. The first is saved at once, to tell a lost one from a first start.
        if ((folding || !callerKeepsPosition || store.acknowledged() == null) && !save(position)) {
            jobs.bulk(UPKEEP_MILLIS, this::upkeep);
            return;
        }
        if (folding) {
            fold(target);
        }
        upkeepQueued.set(false);
        Position latest = watermark.acknowledged();
        boolean isLeft = watermark.releasable(latest) > store.base().number();
        if (!Objects.equals(position, latest)
                || (isLeft && (store.journalBytes() >= SMALL_BYTES || isFoldDue(false)))) {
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

    /** If it fails the old position stands, so a full disk only puts the upkeep off. */
    private boolean save(@Nullable Position position) {
        try {
            store.update(position, labels -> {});
            cannotSave = false;
        } catch (IOException e) {
            if (!cannotSave) {
                warnings.accept("Cannot save the position in %s, and will keep trying: %s".formatted(store.name(), e));
            }
            cannotSave = true;
        }
        return !cannotSave;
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
