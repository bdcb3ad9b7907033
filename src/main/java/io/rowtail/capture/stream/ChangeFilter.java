package io.rowtail.capture.stream;

import io.rowtail.diff.Change;
import io.rowtail.diff.IndexedRows;
import io.rowtail.diff.RowChange;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Which changes a {@link ChangeStream} delivers. A stream may ask each question at any time and any number of times.
 *
 * @param changes is not asked about a snapshot's rows
 * @param selection what to take out of the changes, wherever migrations move it
 * @param announcesSnapshots whether a snapshot's definitions are delivered whatever {@code changes} says
 */
public record ChangeFilter(
        Predicate<Table> tables,
        Predicate<Change> changes,
        Selection selection,
        Purpose purpose,
        boolean announcesSnapshots) {

    /** How the names start of the tables in which a replica keeps its own state. */
    public static final String REPLICA_TABLES = "_rowtail_replica";

    /** What the reader does with the changes. A position inside a transaction holds only for one purpose. */
    public enum Purpose {
        /** It takes the bare difference of the tables. */
        ROWS,
        /** It keeps rows by key and ignores definitions; see {@link io.rowtail.diff.Downstream}. */
        SINK,
        /**
         * It follows the whole schema too. The {@link io.rowtail.diff.ObjectRows} come after the tables' definitions,
         * which have only the columns that are sent.
         */
        SCHEMA,
        /** The same, for an exact copy: rows are known by their rowids, and nothing comes before the first snapshot. */
        MIRROR;

        public boolean followsSchema() {
            return this == SCHEMA || this == MIRROR;
        }
    }

    /**
     * All that the selection lets through. A mirror that hides nothing gets the storage of virtual tables too, and any
     * other the {@link IndexedRows}.
     */
    public static ChangeFilter of(Selection selection, Purpose purpose) {
        boolean takesAll = !selection.hidesAnything();
        return new ChangeFilter(
                purpose == Purpose.MIRROR
                        ? table -> (takesAll || selection.captures(table) || IndexedRows.areIn(table))
                                && !isOfReplica(table)
                        : selection::captures,
                change -> purpose.followsSchema() || change instanceof RowChange,
                selection,
                purpose,
                false);
    }

    public static boolean isOfReplica(Table table) {
        return table.name().startsWith(REPLICA_TABLES);
    }

    /** The same for some other tables. */
    public ChangeFilter withTables(Predicate<Table> chosen) {
        return new ChangeFilter(chosen, changes, selection, purpose, announcesSnapshots);
    }

    public boolean forSinks() {
        return purpose == Purpose.SINK;
    }

    public static ChangeFilter of(Predicate<Table> tables, Predicate<Change> changes) {
        return new ChangeFilter(tables, changes, new Selection(Map.of()), Purpose.ROWS, false);
    }
}
