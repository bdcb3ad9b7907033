package io.rowtail.diff;

import io.rowtail.schema.Table;
import java.util.function.Predicate;

/**
 * What a {@link Differ} reports.
 *
 * @param tables the tables to compare
 * @param splitTables those of them whose updates are shown to {@code splitUpdates}
 * @param splitUpdates the updates to report as a delete and an insert
 */
public record Selection(Predicate<Table> tables, Predicate<Table> splitTables, Predicate<RowChange> splitUpdates) {
    public static Selection of(Predicate<Table> tables) {
        return new Selection(tables, table -> false, update -> false);
    }
}
