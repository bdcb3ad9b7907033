package io.rowtail.wal;

/**
 * Decides how to be there when a checkpoint of the whole log ends. The {@link Pin} must move between then and the
 * writer's next frame, or the log does not reset and the writer's next commit runs another checkpoint.
 *
 * <p>Waiting on the checkpoint's lock costs nothing and works on a busy machine, but waking takes longer than a
 * one-row transaction does. Spinning is quick enough for that, but needs a core. So they take turns.
 */
final class Handover {
    /** Past this size the application's WAL matters more than single commits. */
    private static final long OVERSIZE_BYTES = 48 << 20;

    private static final int TURN = 4;
    private static final long BETWEEN_CHECKPOINTS_NANOS = 200_000;
    private static final long CHECKPOINT_NANOS = 100_000_000;

    private long salts;
    /** How many checkpoints have taken in all of this log; each but the last was a missed reset. */
    private int checkpoints;

    private int lastFrame;
    private long seenAt;
    private long runningAt;

    /** Returns whether a checkpoint of the whole log has begun since the last call. */
    boolean observe(WalIndex.Header log, int attempted, long now) {
        if (log.salts() != salts) {
            salts = log.salts();
            checkpoints = 0;
            lastFrame = 0;
        }
        boolean begun = attempted > lastFrame && attempted >= log.frames();
        if (begun) {
            checkpoints++;
            lastFrame = attempted;
            seenAt = now;
            runningAt = now;
        }
        return begun;
    }

    /** The first checkpoint is long, and the first turn at spinning comes after it. */
    boolean isSpinningsTurn() {
        return checkpoints > 1 && (checkpoints - 2) / TURN % 2 == 0;
    }

    boolean shouldSpin(int backfilled, long now) {
        if (!isSpinningsTurn()) {
            return false;
        }
        if (backfilled < lastFrame && now - seenAt < CHECKPOINT_NANOS) {
            runningAt = now;
        }
        return now - runningAt < BETWEEN_CHECKPOINTS_NANOS;
    }

    /**
     * Whether to let go until the log next moves. With everything copied, that loses nothing unless this process
     * stalls. With the copy behind after many misses, it ends in a catch-up.
     */
    boolean isOverdue(WalIndex.Header log, boolean copied) {
        return WalFile.bytes(log) > OVERSIZE_BYTES
                && (copied ? checkpoints > 1 && lastFrame == log.frames() : checkpoints > 2 * TURN);
    }
}
