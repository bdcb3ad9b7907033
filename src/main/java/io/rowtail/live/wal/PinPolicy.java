package io.rowtail.live.wal;

import io.rowtail.live.files.WalFile;
import io.rowtail.live.files.WalIndex;

/**
 * Decides where the {@link Pin} belongs. It is a pure state machine: it is told the wal-index, how far the log has been
 * copied, and the time.
 *
 * <p>A log resets at the first write after a checkpoint of all of it, unless the pin is in the way. So the pin has to
 * move between the two. Waiting on the checkpoint's lock costs nothing and works on a busy machine, but waking takes longer
 * than a one-row transaction does. Spinning is quick enough for that, but needs a core. So they take turns.
 *
 * <p>If resets keep being missed, the application's disk matters more than single commits. The frames between two
 * checkpoints are a <em>cycle</em>, which is how large the log would get without Rowtail. The pin lets go so that the log
 * stays within three cycles, or 64 MiB if that is more.
 */
final class PinPolicy {
    enum Stance {
        /** Checkpoints go through, but the log cannot reset. */
        BLOCK_RESET,
        /** Everything is copied and backfilled. The log can reset, but nothing more can be backfilled. */
        ALLOW_RESET,
        /** The wal-index needs recovery, for which SQLite before 3.33 must have read locks 1 to 4. */
        ALLOW_RECOVERY,
        /** No lock at all. */
        RELEASE,
        /** The wal-index is being written. */
        STAY
    }

    /**
     * How far the follower is.
     *
     * @param salts of the log that it is copying, which may have reset since
     * @param accepted up to which frame it knows that log, and will copy it even after a reset
     * @param copied up to which frame every sink has it
     */
    record Progress(long salts, int accepted, int copied) {
        static final int NOT_BEGUN = -1;
        static final Progress NONE = new Progress(0, 0, NOT_BEGUN);

        int copiedOf(WalIndex.Header log) {
            return salts == log.salts() ? copied : NOT_BEGUN;
        }
    }

    static final long MIN_BOUND_BYTES = 64 << 20;

    private static final int BOUND_CYCLES = 3;
    private static final int TURN = 4;
    private static final long BETWEEN_CHECKPOINTS_NANOS = 200_000;
    private static final long CHECKPOINT_NANOS = 100_000_000;
    private static final long TORN_NANOS = 20_000_000;

    private long salts;
    /** How many checkpoints have taken in all of this log; each but the last was a missed reset. */
    private int checkpoints;

    private int checkpointFrame;
    private int cycleStart;
    private int longestCycle;
    private boolean isUnawaited;
    private long checkpointAt;
    private long runningAt;
    private long validAt;
    private Stance stance = Stance.BLOCK_RESET;

    PinPolicy(long now) {
        validAt = now;
    }

    /** @param isSpilling whether all of the log is backfilled, but a transaction is writing frames past its end */
    Stance next(WalIndex.State index, boolean isSpilling, Progress progress, long now) {
        WalIndex.Header log = index.header();
        if (log == null) {
            return now - validAt > TORN_NANOS ? Stance.ALLOW_RECOVERY : Stance.STAY;
        }
        validAt = now;
        observe(log, index, now);
        // After a spill it is too late for a reset, and lock 0 would turn away the transaction's checkpoint.
        if (progress.copiedOf(log) == log.frames() && index.backfilled() == log.frames() && !isSpilling) {
            stance = Stance.ALLOW_RESET;
        } else {
            stance = isOverdue(log, progress) ? Stance.RELEASE : Stance.BLOCK_RESET;
        }
        return stance;
    }

    private void observe(WalIndex.Header log, WalIndex.State index, long now) {
        if (log.salts() != salts || log.frames() < cycleStart) {
            salts = log.salts();
            checkpoints = 0;
            checkpointFrame = 0;
            cycleStart = 0;
            longestCycle = 0;
        }
        longestCycle = Math.max(longestCycle, log.frames() - cycleStart);
        if (index.attempted() > checkpointFrame && index.attempted() == log.frames()) {
            checkpoints++;
            checkpointFrame = log.frames();
            cycleStart = log.frames();
            checkpointAt = now;
            isUnawaited = !isSpinningsTurn();
            runningAt = now;
        } else if (stance == Stance.ALLOW_RESET) {
            cycleStart = log.frames(); // The pin itself may have turned away a checkpoint of this commit.
        }
        if (index.backfilled() < checkpointFrame && now - checkpointAt < CHECKPOINT_NANOS) {
            runningAt = now;
        }
    }

    private boolean isOverdue(WalIndex.Header log, Progress progress) {
        long bound = Math.max(MIN_BOUND_BYTES / WalFile.frameBytes(log), (long) BOUND_CYCLES * longestCycle);
        long cyclesLeft = (bound - log.frames()) / Math.max(1, longestCycle);
        if (cyclesLeft < 1) {
            return true;
        }
        int copiedFrames = progress.copiedOf(log);
        if (checkpointFrame != log.frames() || progress.accepted != log.frames()) {
            return false;
        }
        // A checkpoint of the whole log is under way or over. With everything copied, letting go until the log next
        // moves loses nothing unless this process stalls. Nor need all be copied: the next cycle overwrites only the
        // log's start.
        return copiedFrames == log.frames() ? log.frames() > bound / 2 : cyclesLeft < 2 && copiedFrames >= longestCycle;
    }

    /** True once for each checkpoint whose end a thread should wait for. */
    boolean takeCheckpointToAwait() {
        boolean due = isUnawaited && stance == Stance.BLOCK_RESET;
        isUnawaited = false;
        return due;
    }

    /** Whether to look again at once, because a chance to allow a reset is about to come and go. */
    boolean shouldSpin(long now) {
        return stance == Stance.BLOCK_RESET && isSpinningsTurn() && now - runningAt < BETWEEN_CHECKPOINTS_NANOS;
    }

    /** The first checkpoint is long, and the first turn at spinning comes after it. */
    private boolean isSpinningsTurn() {
        return checkpoints > 1 && (checkpoints - 2) / TURN % 2 == 0;
    }
}
