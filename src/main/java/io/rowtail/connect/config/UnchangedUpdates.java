package io.rowtail.connect.config;

import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.Mask;
import io.rowtail.selection.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Finds the updates that {@code skip.messages.without.change} leaves out: all that they change is excluded or masked. */
final class UnchangedUpdates implements Predicate<RowChange> {
    /** A column that is sent; {@code before} is -1 if it is new. */
    private record Sent(int before, int after, UnaryOperator<Value> mask) {}

    private record Comparison(Table before, Table after, List<Sent> columns) {}

    private final Selection selection;
    /** Updates come table by table. */
    private @Nullable Comparison last;

    UnchangedUpdates(Selection selection) {
        this.selection = selection;
    }

    @Override
    public boolean test(RowChange change) {
        Row before = change.before();
        Row after = change.after();
        // An update that changes nothing at all is there to put a sink right after a migration.
        if (before == null || after == null || before.equals(after)) {
            return false;
        }
        if (last == null || !last.before.equals(before.table()) || !last.after.equals(after.table())) {
            last = compare(before.table(), after.table());
        }
        for (Sent column : last.columns) {
            if (column.before < 0) {
                return false;
            }
            Value was = before.values().get(column.before);
            Value now = after.values().get(column.after);
            if (!was.equals(now) && !column.mask.apply(was).equals(column.mask.apply(now))) {
                return false;
            }
        }
        return true;
    }

    private Comparison compare(Table before, Table after) {
        List<Sent> columns = new ArrayList<>();
        for (Column column : after.columns()) {
            if (selection.sends(after, column)) {
                columns.add(new Sent(
                        before.indexOf(column.name()),
                        after.indexOf(column.name()),
                        selection.mask(after, column).map(Mask::function).orElse(UnaryOperator.identity())));
            }
        }
        return new Comparison(before, after, columns);
    }
}
