package io.rowtail.live.wal;

import io.rowtail.live.files.WalFile;
import io.rowtail.live.files.WalIndex;
import org.jspecify.annotations.Nullable;

/**
 * What a log had committed at one moment.
 *
 * @param backfilled how many of the frames the main file has too
 * @param attempted how many of them it may have, since a checkpoint has set out to copy them
 * @param index the wal-index that says so, or null if the log was read as recovery would read it
 */
public record CommittedLog(
        WalIndex.Header log,
        int backfilled,
        int attempted,
        @Nullable WalIndex index) {
    static final CommittedLog EMPTY = recovered(WalFile.EMPTY);

    static CommittedLog recovered(WalIndex.Header log) {
        return new CommittedLog(log, 0, 0, null);
    }

    /** Null if the state has no valid header. */
    static @Nullable CommittedLog stated(WalIndex.State state, WalIndex index) {
        WalIndex.Header log = state.header();
        if (log == null) {
            return null;
        }
        // A reset writes the header first, and clears the two counts afterwards.
        int backfilled = Math.max(0, Math.min(state.backfilled(), log.frames()));
        return new CommittedLog(
                log, backfilled, Math.max(backfilled, Math.min(state.attempted(), log.frames())), index);
    }

    /** Whether the main file alone is the database. */
    public boolean isBackfilled() {
        return backfilled == log.frames();
    }

    CommittedLog allAttempted() {
        return new CommittedLog(log, backfilled, log.frames(), index);
    }

    CommittedLog allBackfilled() {
        return new CommittedLog(log, log.frames(), log.frames(), index);
    }
}
