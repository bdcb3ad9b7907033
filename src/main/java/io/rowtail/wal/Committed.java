package io.rowtail.wal;

import org.jspecify.annotations.Nullable;

/**
 * What a log has committed.
 *
 * @param index the wal-index that says so, or null if the log was read as recovery would read it
 */
record Committed(WalIndex.Header log, @Nullable WalIndex index) {
    /** How many of the frames the database file has too. */
    int backfilled() {
        int backfilled = index == null ? 0 : index.backfilled();
        // A log resets only once all of it is backfilled.
        return index != null && index.salts() != log.salts() ? log.frames() : Math.min(backfilled, log.frames());
    }
}
