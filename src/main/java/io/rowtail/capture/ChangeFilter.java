package io.rowtail.capture;

import io.rowtail.diff.Change;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Which changes a {@link ChangeStream} delivers. A stream may ask each question at any time and any number of times.
 *
 * @param changes is not asked about a snapshot's rows
 * @param selection what to take out of the changes, wherever migrations move it
 * @param forSinks whether the reader keeps rows by key and ignores definitions; see {@link io.rowtail.diff.Downstream}
 * @param announcesSnapshots whether a snapshot's definitions are delivered whatever {@code changes} says
 */
public record ChangeFilter(
        Predicate<Table> tables,
        Predicate<Change> changes,
        Selection selection,
        boolean forSinks,
        boolean announcesSnapshots) {

    public static ChangeFilter of(Predicate<Table> tables, Predicate<Change> changes) {
        return new ChangeFilter(tables, changes, new Selection(Map.of()), false, false);
    }

    /** For one stream. Its rows come masked and without their excluded columns, and its reader gives them their keys. */
    public static ChangeFilter forSinks(Selection selection, Predicate<Change> changes, boolean announcesSnapshots) {
        return new ChangeFilter(selection::captures, changes, selection, true, announcesSnapshots);
    }
}
