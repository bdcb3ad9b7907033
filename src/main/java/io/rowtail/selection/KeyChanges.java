package io.rowtail.selection;

import static java.util.Objects.requireNonNull;

import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the updates that move a row to another record key: a column of message.key.columns changed, or a key column
 * was renamed. They must go as a delete and an insert, or a sink would keep the row under its old key too.
 */
public final class KeyChanges implements Predicate<RowChange> {
    private record Keys(Table before, Table after, boolean renamed, List<String> columns) {}

    private final Selection selection;
    /** Updates come table by table. */
    private @Nullable Keys last;

    public KeyChanges(Selection selection) {
        this.selection = selection;
    }

    public boolean arePossible(Table before, Table after) {
        return selection.hasCustomKey(after)
                || (!before.equals(after) && !key(before).equals(key(after)));
    }

    @Override
    public boolean test(RowChange update) {
        Row before = requireNonNull(update.before());
        Row after = update.row();
        Keys keys = last;
        if (keys == null || !keys.before.equals(before.table()) || !keys.after.equals(after.table())) {
            List<String> columns = key(after.table());
            keys = new Keys(before.table(), after.table(), !columns.equals(key(before.table())), columns);
            last = keys;
        }
        if (keys.renamed) {
            return true;
        }
        for (String column : keys.columns) {
            if (!before.get(column).equals(after.get(column))) {
                return true;
            }
        }
        return false;
    }

    private List<String> key(Table table) {
        return selection.keyColumns(table).stream().map(Column::name).toList();
    }
}
