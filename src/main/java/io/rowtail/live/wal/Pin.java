package io.rowtail.live.wal;

import static java.util.Objects.requireNonNull;

import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.FileStamp;
import io.rowtail.live.files.ShmFile;
import io.rowtail.live.files.WalFile;
import io.rowtail.live.files.WalIndex;
import io.rowtail.support.Scheduler;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * The read lock that keeps SQLite from discarding frames before they are copied, without keeping the log from resetting.
 *
 * <ul>
 *   <li>Under one of read locks 1 to 4 the log cannot reset. Checkpoints go through if the lock's mark is unused.
 *   <li>Under read lock 0 nothing can be backfilled. The log can reset only if all of it is backfilled already.
 * </ul>
 *
 * It goes where its {@link PinPolicy} says, and takes the new lock before it gives up the old one. Neither kind hinders
 * the last connection's close. Any thread may move it, so that it does not depend on a copy that is stuck.
 */
final class Pin {
    private static final System.Logger LOG = System.getLogger(Pin.class.getName());
    private static final int NONE = -1;
    private static final Duration SPILL_PAUSE = Duration.ofMillis(20);

    private final DatabaseFiles files;
    private final ShmFile shm;
    private final WalFile wal;
    private final Scheduler waiters;
    private final Runnable wakeUp;
    private final Consumer<Throwable> failures;
    private final PinPolicy policy;
    private PinPolicy.Progress progress = PinPolicy.Progress.NONE;
    private int locked = NONE;
    private int turn;
    private boolean isWaiting;
    private volatile boolean isMisplaced;
    private boolean closed;

    /** @param wakeUp runs when a checkpoint that was waited for has ended */
    Pin(
            DatabaseFiles files,
            ShmFile shm,
            WalFile wal,
            Scheduler waiters,
            Runnable wakeUp,
            Consumer<Throwable> failures) {
        this.files = files;
        this.shm = shm;
        this.wal = wal;
        this.waiters = waiters;
        this.wakeUp = wakeUp;
        this.failures = failures;
        policy = new PinPolicy(waiters.nanoTime());
    }

    synchronized void update(PinPolicy.Progress latest) {
        progress = latest;
    }

    /** Moves to where it now belongs. */
    synchronized void tend() throws IOException {
        if (closed) {
            return;
        }
        WalIndex.State index = shm.index().read();
        WalIndex.Header log = index.header();
        boolean isSpilling = log != null && index.backfilled() == log.frames() && isWrittenPast(log);
        PinPolicy.Stance stance = policy.next(index, isSpilling, progress, waiters.nanoTime());
        switch (stance) {
            case BLOCK_RESET -> blockReset(index);
            case ALLOW_RESET -> allowReset(index);
            case ALLOW_RECOVERY -> tryMoveTo(0);
            case RELEASE -> release(index);
            case STAY -> {}
        }
        isMisplaced = switch (stance) {
            case BLOCK_RESET -> locked <= 0 || isSpilling || isBehind(index);
            case ALLOW_RESET -> locked != 0;
            case ALLOW_RECOVERY, STAY -> true;
            case RELEASE -> false;
        };
        if (policy.takeCheckpointToAwait() && !isWaiting) {
            isWaiting = true;
            waiters.schedule(0, this::awaitCheckpoint);
        }
    }

    /** Frames that have stopped coming may have been rolled back, and a blocking checkpoint may be waiting. */
    private boolean isWrittenPast(WalIndex.Header log) throws IOException {
        return wal.isWrittenPast(log) && FileStamp.of(files.walPath()).isYoungerThan(SPILL_PAUSE);
    }

    synchronized boolean isAwaitingCheckpoint() {
        return isWaiting;
    }

    synchronized boolean shouldSpin() {
        return policy.shouldSpin(waiters.nanoTime());
    }

    /** Whether it needs tending soon even if the wal-index stands still, as it does while a checkpoint waits for the pin. */
    boolean isMisplaced() {
        return isMisplaced;
    }

    /** Moves to the lock among 1 to 4 that holds checkpoints back least. Fails only while SQLite has them all. */
    private void blockReset(WalIndex.State index) throws IOException {
        // SQLite's readers take the locks from 1 up, so 4 is the likeliest to stay unused.
        for (int lock = WalIndex.READ_LOCKS - 1; lock > 0; lock--) {
            if (locked <= 0 || index.readMarks().get(lock) > index.readMarks().get(locked)) {
                tryMoveTo(lock);
            }
        }
        // A blocking checkpoint waits for each lock whose mark is behind, and the log stands still meanwhile. If all
        // marks are, going round the locks lets it clear them one by one.
        if (isBehind(index)) {
            turn = turn % (WalIndex.READ_LOCKS - 1) + 1;
            tryMoveTo(turn);
        }
    }

    private boolean isBehind(WalIndex.State index) {
        WalIndex.Header log = index.header();
        return locked > 0 && log != null && index.readMarks().get(locked) < log.frames();
    }

    /** Gives up the old lock only if nothing was committed, and so perhaps backfilled, before lock 0 was taken. */
    private void allowReset(WalIndex.State index) throws IOException {
        if (locked != 0 && shm.tryLock(WalIndex.READ_LOCK_0)) {
            if (Objects.equals(shm.index().read().header(), index.header())) {
                swapFor(0);
            } else {
                shm.unlock(WalIndex.READ_LOCK_0);
            }
        }
    }

    private void release(WalIndex.State index) throws IOException {
        if (locked != NONE) {
            swapFor(NONE);
            WalIndex.Header log = requireNonNull(index.header());
            int behind = log.frames() - progress.copiedOf(log);
            LOG.log(
                    Level.DEBUG,
                    "Unpinning the log of {0}, which has missed its resets and has {1} frames: {2}",
                    files.path(),
                    log.frames(),
                    behind > 0
                            ? "the copy is " + behind + " frames behind"
                            : "the application leaves no time to move the pin");
        }
    }

    /** A checkpoint holds lock 0 while it runs. */
    private void awaitCheckpoint() {
        try {
            if (shm.awaitLock(WalIndex.READ_LOCK_0)) {
                try {
                    tend();
                } finally {
                    shm.unlock(WalIndex.READ_LOCK_0);
                }
            }
        } catch (IOException | RuntimeException | Error e) {
            if (!isClosed()) {
                failures.accept(e);
            }
        } finally {
            synchronized (this) {
                isWaiting = false;
            }
            wakeUp.run(); // If that was too late, the next checkpoint is about to begin.
        }
    }

    private void tryMoveTo(int lock) throws IOException {
        if (lock != locked && shm.tryLock(WalIndex.READ_LOCK_0 + lock)) {
            swapFor(lock);
        }
    }

    private void swapFor(int taken) throws IOException {
        int old = locked;
        locked = taken;
        if (old != NONE) {
            shm.unlock(WalIndex.READ_LOCK_0 + old);
        }
    }

    private synchronized boolean isClosed() {
        return closed;
    }

    synchronized void close() throws IOException {
        closed = true;
        swapFor(NONE);
    }
}
