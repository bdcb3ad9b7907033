package io.rowtail.diff;

import io.rowtail.schema.Table;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/**
 * What a {@link Differ} reports.
 *
 * @param tables the tables to compare
 * @param splitTables those of them, by old and new definition, whose updates are shown to {@code splitUpdates}
 * @param splitUpdates the updates to report as a delete and an insert
 */
public record DiffScope(
        Predicate<Table> tables, BiPredicate<Table, Table> splitTables, Predicate<RowChange> splitUpdates) {
    public static DiffScope of(Predicate<Table> tables) {
        return new DiffScope(tables, (was, now) -> false, update -> false);
    }
}
