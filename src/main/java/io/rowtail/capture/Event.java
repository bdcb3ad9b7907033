package io.rowtail.capture;

import io.rowtail.diff.Change;
import io.rowtail.store.Position;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One change and its place in the stream. A transaction's schema changes come first, then its tables in the order of
 * their names, each with its deletes before its other changes.
 *
 * @param section see {@link Position}
 * @param index see {@link Position}
 * @param order this row change's number in its transaction, from 1; 0 for schema changes and in snapshots
 * @param tableOrder the same, among the changes of its table
 * @param totals on a transaction's last event only: its row changes by table (an empty list for a snapshot)
 */
public record Event(
        Transaction transaction,
        Change change,
        int section,
        long index,
        long order,
        long tableOrder,
        @Nullable List<Total> totals) {

    public record Total(String table, long rows) {}

    /** Whether this event ends its transaction. */
    public boolean last() {
        return totals != null;
    }

    /** Whether this event is part of a snapshot. */
    public boolean inSnapshot() {
        return transaction.kind().isSnapshot();
    }

    /** The place after this event: acknowledge it once the event is safe. */
    public Position position() {
        return last() ? at(Position.END, 0) : at(section, index + 1);
    }

    /** The place before this event: resuming there delivers it again. */
    public Position start() {
        return at(section, index);
    }

    private Position at(int nextSection, long nextIndex) {
        Transaction t = transaction;
        return new Position(t.store(), t.salt1(), t.salt2(), t.frame(), t.number(), nextSection, nextIndex);
    }
}
