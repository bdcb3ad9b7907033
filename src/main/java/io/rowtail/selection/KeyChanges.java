package io.rowtail.selection;

import static java.util.Objects.requireNonNull;

import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.mapping.TypeChoice;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the updates and the migrations that move rows to other record keys. */
public final class KeyChanges {
    private record Keys(Table table, List<String> columns) {}

    private final Selection selection;
    /** Updates come table by table. */
    private @Nullable Keys last;

    public KeyChanges(Selection selection) {
        this.selection = selection;
    }

    /** Whether the key has other columns in the later definition, or columns of another type. */
    public boolean inMigration(Table before, Table after) {
        return !signature(before).equals(signature(after));
    }

    /**
     * Whether a column of message.key.columns has changed, in a table whose key has kept its columns. Such an update
     * must go as a delete and an insert, or a sink would keep the row under its old key too.
     */
    public boolean inUpdate(RowChange update) {
        Row before = requireNonNull(update.before());
        Row after = update.row();
        Keys keys = last;
        if (keys == null || !keys.table.equals(after.table())) {
            keys = new Keys(
                    after.table(),
                    selection.keyColumns(after.table()).stream()
                            .map(Column::name)
                            .toList());
            last = keys;
        }
        for (String column : keys.columns) {
            if (!before.get(column).equals(after.get(column))) {
                return true;
            }
        }
        return false;
    }

    private List<String> signature(Table table) {
        return selection.keyColumns(table).stream()
                .map(column -> TypeChoice.keyDeclaration(column) + " " + column.name())
                .toList();
    }
}
