package io.rowtail.capture;

import io.rowtail.diff.Change;
import io.rowtail.diff.RowChange;
import io.rowtail.schema.Table;
import io.rowtail.selection.KeyChanges;
import io.rowtail.selection.Selection;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/**
 * Which changes a {@link ChangeStream} delivers. A stream may ask each question at any time and any number of times.
 *
 * @param changes is not asked about a snapshot's rows
 * @param splitTables the tables, by old and new definition, whose updates may need splitting
 * @param splitUpdates the updates to deliver as a delete, among the table's other deletes, and an insert
 * @param selection what to take out of the changes, wherever migrations move it
 */
public record ChangeFilter(
        Predicate<Table> tables,
        Predicate<Change> changes,
        BiPredicate<Table, Table> splitTables,
        Predicate<RowChange> splitUpdates,
        Selection selection) {

    public static ChangeFilter of(Predicate<Table> tables, Predicate<Change> changes) {
        return new ChangeFilter(tables, changes, (was, now) -> false, update -> false, new Selection(Map.of()));
    }

    /** For one stream. Its rows come masked and without their excluded columns, and its reader gives them their keys. */
    public static ChangeFilter of(Selection selection, Predicate<Change> changes) {
        KeyChanges keys = new KeyChanges(selection);
        return new ChangeFilter(selection::captures, changes, keys::arePossible, keys, selection);
    }
}
