package io.rowtail.selection;

import io.rowtail.RowtailException;
import io.rowtail.diff.SchemaChange;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import java.util.List;

/**
 * Stops the stream at a transaction that gives a hidden column, or its table, a name that the settings do not hide. The
 * reverse is refused too, since the transaction's before images have the old name. SQLite records no rename, so one is
 * told by its result.
 */
public final class RenameGuard {
    private final Selection selection;

    public RenameGuard(Selection selection) {
        this.selection = selection;
    }

    /** Throws if a schema change, alone or with the earlier ones of its transaction, is such a rename. */
    public void check(List<SchemaChange> earlier, SchemaChange next) {
        if (next.before() != null && next.after() != null) {
            checkColumns(next.before(), next.after());
        }
        for (SchemaChange other : earlier) {
            checkCreation(other, next);
            checkCreation(next, other);
        }
    }

    private void checkCreation(SchemaChange former, SchemaChange creation) {
        if (former.before() != null && creation.before() == null) {
            checkTable(former.before(), creation.table());
        }
    }

    /** A renamed column keeps its place and its type. */
    private void checkColumns(Table before, Table after) {
        for (int i = 0; i < Math.min(before.columns().size(), after.columns().size()); i++) {
            Column was = before.columns().get(i);
            Column now = after.columns().get(i);
            if (after.indexOf(was.name()) < 0
                    && before.indexOf(now.name()) < 0
                    && was.declaredType().equalsIgnoreCase(now.declaredType())) {
                compare(before, was, after, now);
            }
        }
    }

    /** A renamed table keeps its columns. */
    private void checkTable(Table before, Table after) {
        if (before.columns().stream().allMatch(column -> after.indexOf(column.name()) >= 0)) {
            before.columns().forEach(column -> compare(before, column, after, column));
        }
    }

    private void compare(Table before, Column was, Table after, Column now) {
        if (selection.hides(before, was) != selection.hides(after, now)) {
            throw new RowtailException(
                    ("Column %1$s seems to have been renamed to %2$s, and only one of these names is "
                                    + "excluded or masked. Hide both or neither, writing the old one as (%1$s). The stream "
                                    + "then goes on from this transaction.")
                            .formatted(Selection.qualified(before, was), Selection.qualified(after, now)));
        }
    }
}
