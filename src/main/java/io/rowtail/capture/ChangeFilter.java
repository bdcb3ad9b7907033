package io.rowtail.capture;

import io.rowtail.diff.Change;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.schema.Table;
import io.rowtail.selection.KeyChanges;
import io.rowtail.selection.RenameGuard;
import io.rowtail.selection.Selection;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/**
 * Which changes a {@link ChangeStream} delivers. A stream may ask each question at any time and any number of times.
 *
 * @param changes is not asked about a snapshot's rows
 * @param splitTables the tables, by old and new definition, whose updates may need splitting
 * @param splitUpdates the updates to deliver as a delete, among the table's other deletes, and an insert
 * @param guard is shown a commit's earlier schema changes and its next, before any of its rows, and throws to stop
 *     there
 */
public record ChangeFilter(
        Predicate<Table> tables,
        Predicate<Change> changes,
        BiPredicate<Table, Table> splitTables,
        Predicate<RowChange> splitUpdates,
        BiConsumer<List<SchemaChange>, SchemaChange> guard) {

    public static ChangeFilter of(Predicate<Table> tables, Predicate<Change> changes) {
        return new ChangeFilter(tables, changes, (was, now) -> false, update -> false, (earlier, next) -> {});
    }

    /** For one stream, whose reader keys and masks the rows as the selection says. */
    public static ChangeFilter of(Selection selection, Predicate<Change> changes) {
        KeyChanges keys = new KeyChanges(selection);
        return new ChangeFilter(
                selection::captures, changes, keys::arePossible, keys, new RenameGuard(selection)::check);
    }
}
