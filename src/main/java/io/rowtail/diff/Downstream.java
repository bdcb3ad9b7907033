package io.rowtail.diff;

import io.rowtail.schema.Table;

/**
 * A reader that keeps rows by their key and ignores definitions, as most sinks do. A migration must leave it right, or
 * stop it with its rows intact, and that can take more than the bare difference.
 */
public interface Downstream {
    /** Whether the reader's key for a table is not its primary key, so that an update can change it. */
    boolean hasOwnKey(Table table);

    /** Whether an update changes such a key. It is then reported as a delete and an insert. */
    boolean movesRow(RowChange update);

    /** Whether the reader's key has other columns, or other types, afterwards. */
    boolean changesKey(Table was, Table now);

    /** Whether a new column has the name of an earlier one, whose values the reader still holds. */
    boolean revivesColumn(Table was, Table now);

    /** Hears that a row has kept its key and got another rowid, which by itself is no change. */
    default void renumbered(Table table, long from, long to) {}
}
