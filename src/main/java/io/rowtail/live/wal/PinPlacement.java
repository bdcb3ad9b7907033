package io.rowtail.live.wal;

import static java.util.Objects.requireNonNull;

import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.ShmFile;
import io.rowtail.support.Scheduler;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps a {@link Pin} on the log that is being followed, while that has a wal-index. Only {@link #tend} is for any thread. */
final class PinPlacement {
    private final DatabaseFiles files;
    private final Scheduler waiters;
    private final Runnable wakeUp;
    private final Consumer<Throwable> failures;
    private volatile @Nullable Pin pin;

    /** The arguments are the pin's. */
    PinPlacement(DatabaseFiles files, Scheduler waiters, Runnable wakeUp, Consumer<Throwable> failures) {
        this.files = files;
        this.waiters = waiters;
        this.wakeUp = wakeUp;
        this.failures = failures;
    }

    void place(LogFiles log, CommittedLog seen, PinPolicy.Progress progress) throws IOException {
        ShmFile shm = log.shm();
        if (shm == null || seen.index() == null || log.isRemoved()) {
            remove();
            return;
        }
        if (pin == null) {
            pin = new Pin(files, shm, requireNonNull(log.wal()), waiters, wakeUp, failures);
        }
        update(progress);
        if (log.isLive()) {
            files.lock().keepIndex(shm);
        }
    }

    /** Tells the pin how far the copy is, and lets it move. */
    void update(PinPolicy.Progress progress) throws IOException {
        Pin placed = pin;
        if (placed != null) {
            placed.update(progress);
            placed.tend();
        }
    }

    /** Lets the pin move. A failure is reported, not thrown. */
    void tend() {
        Pin placed = pin;
        try {
            if (placed != null) {
                placed.tend();
            }
        } catch (IOException | RuntimeException | Error e) {
            failures.accept(e);
        }
    }

    boolean shouldSpin() {
        Pin placed = pin;
        return placed != null && placed.shouldSpin();
    }

    boolean isMisplaced() {
        Pin placed = pin;
        return placed != null && placed.isMisplaced();
    }

    boolean isAwaitingCheckpoint() {
        Pin placed = pin;
        return placed != null && placed.isAwaitingCheckpoint();
    }

    void remove() throws IOException {
        Pin placed = pin;
        pin = null;
        if (placed != null) {
            placed.close();
        }
    }
}
