package io.rowtail.store;

import java.util.UUID;

/**
 * A place in the stream, between two events. Decoding is deterministic, so the same events always follow it.
 *
 * @param store the identity of the store that numbered the transaction
 * @param salt1 the first salt of the log that held the commit, unsigned
 * @param salt2 its second salt, unsigned
 * @param frame the commit's frame in that log
 * @param transaction Rowtail's own number for the commit
 * @param section which part of the transaction comes next: 0 for its schema changes, then one for each table,
 *     captured or not; {@link #END} after the last event
 * @param index how many changes of that section lie behind
 */
public record Position(UUID store, long salt1, long salt2, long frame, long transaction, int section, long index) {
    public static final int END = Integer.MAX_VALUE;

    public Position {
        if (transaction < 0 || section < 0 || index < 0) {
            throw new IllegalArgumentException("A position's transaction, section and index cannot be negative.");
        }
    }

    public boolean endsTransaction() {
        return section == END;
    }

    /** The last transaction that lies wholly before it. */
    public long lastWhole() {
        return transaction - (endsTransaction() ? 0 : 1);
    }

    /** Whether this lies later than another position of the same store. */
    public boolean isAfter(Position other) {
        if (transaction != other.transaction) {
            return transaction > other.transaction;
        }
        return section != other.section ? section > other.section : index > other.index;
    }
}
