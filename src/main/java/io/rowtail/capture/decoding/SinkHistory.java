package io.rowtail.capture.decoding;

import io.rowtail.diff.Change;
import io.rowtail.diff.Downstream;
import io.rowtail.diff.RowChange;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.KeyChanges;
import io.rowtail.selection.Selection;
import io.rowtail.store.Cursor;
import io.rowtail.support.Sql;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What migrations have left behind downstream: the names of tables, and the columns that were dropped. It is saved
 * among a cursor's labels before any event depends on it, and gives the same answers when a transaction is decoded again.
 */
final class SinkHistory implements Downstream {
    /** With a table and a column, the label of the transaction that first dropped it. */
    private static final String DROPPED = "dropped.";

    private final Cursor cursor;
    private final Selection selection;
    private final KeyChanges keys;
    /** Such an update goes among the deletes, as another row may be taking its key. */
    private final Predicate<RowChange> leavesFilter;

    private final LongSupplier transaction;
    private final Spellings spellings;
    private final IncrementalSnapshots snapshots;

    /** @param transaction the one that is being decoded */
    SinkHistory(
            Cursor cursor,
            Selection selection,
            IncrementalSnapshots snapshots,
            Predicate<RowChange> leavesFilter,
            LongSupplier transaction) {
        this.leavesFilter = leavesFilter;
        this.snapshots = snapshots;
        this.cursor = cursor;
        this.selection = selection;
        keys = new KeyChanges(selection);
        this.transaction = transaction;
        spellings = new Spellings(cursor.labels().get(Spellings.NOTE));
    }

    /** Learns from the current transaction's change of the captured tables. */
    void follow(List<Table> before, List<Table> after) {
        Set<Table> kept = Collections.newSetFromMap(new IdentityHashMap<>(after.size()));
        kept.addAll(after);
        if (kept.containsAll(before)) {
            return;
        }
        Map<String, Table> successors = new HashMap<>();
        after.forEach(table -> successors.put(Sql.foldCase(table.name()), table));
        List<String> dropped = before.stream()
                .flatMap(was -> labelsOfColumnsOnlyIn(was, successors.getOrDefault(Sql.foldCase(was.name()), was)))
                .toList();
        if (spellings.follow(names(before), names(after)) || !dropped.isEmpty()) {
            String now = Long.toString(transaction.getAsLong());
            cursor.relabel(labels -> {
                labels.put(Spellings.NOTE, spellings.note());
                dropped.forEach(label -> labels.putIfAbsent(label, now));
            });
        }
    }

    Change respell(Change change) {
        return spellings.respell(change);
    }

    @Override
    public boolean hasOwnKey(Table table) {
        return selection.hasCustomKey(table);
    }

    @Override
    public boolean movesRow(RowChange update) {
        return keys.inUpdate(update) || leavesFilter.test(update);
    }

    @Override
    public boolean changesKey(Table was, Table now) {
        return keys.inMigration(was, now);
    }

    @Override
    public boolean revivesColumn(Table was, Table now) {
        return labelsOfColumnsOnlyIn(now, was)
                .map(cursor.labels()::get)
                .anyMatch(dropped -> dropped != null && Long.parseLong(dropped) < transaction.getAsLong());
    }

    @Override
    public void renumbered(Table table, long from, long to) {
        snapshots.renumbered(table, from, to);
    }

    private static Stream<String> labelsOfColumnsOnlyIn(Table table, Table other) {
        List<Column> columns = table.equals(other) ? List.of() : table.columns();
        return columns.stream()
                .filter(column -> other.indexOf(column.name()) < 0)
                .map(column -> Sql.foldCase(DROPPED + Sql.quote(table.name()) + "." + Sql.quote(column.name())));
    }

    private static List<String> names(List<Table> tables) {
        return tables.stream().map(Table::name).toList();
    }
}
