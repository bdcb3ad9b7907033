package io.rowtail.cli.output;

import io.rowtail.diff.Change;
import io.rowtail.diff.ObjectRows;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.schema.Column;
import io.rowtail.schema.SchemaObject;
import io.rowtail.schema.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A change of the schema, as it is printed.
 *
 * @param operation {@code create}, {@code alter} or {@code drop}
 * @param type such as {@code table} or {@code index}
 * @param table the one that an index or trigger is on; otherwise the name again
 * @param sql the statement afterwards; empty after a drop, and for a table with hidden columns
 * @param columns a table's columns afterwards
 * @param details what happened to a table's columns, in words
 */
public record SchemaEdit(
        String operation,
        String type,
        String name,
        String table,
        String sql,
        List<Column> columns,
        List<String> details) {

    /** Null for a change of a table's row. */
    public static @Nullable SchemaEdit of(Change change) {
        if (change instanceof SchemaChange schema) {
            Table was = schema.before();
            Table now = schema.after();
            String name = schema.table().name();
            return new SchemaEdit(
                    operation(was, now),
                    "table",
                    name,
                    name,
                    now == null ? "" : now.sql(),
                    now == null ? List.of() : now.columns(),
                    was == null || now == null ? List.of() : details(was, now));
        }
        if (!(change instanceof RowChange rows) || !ObjectRows.isOfObject(rows)) {
            return null;
        }
        SchemaObject object = ObjectRows.object(rows.row());
        SchemaObject.Type type =
                object.type() == SchemaObject.Type.SEARCH_INDEX ? SchemaObject.Type.VIRTUAL_TABLE : object.type();
        boolean isPragma = type == SchemaObject.Type.PRAGMA;
        String afterDrop = isPragma ? SchemaObject.pragma(object.name(), 0).sql() : "";
        return new SchemaEdit(
                isPragma ? "alter" : operation(rows.before(), rows.after()),
                type.name().toLowerCase(Locale.ROOT).replace('_', ' '),
                object.name(),
                object.table(),
                rows.after() == null ? afterDrop : object.sql(),
                List.of(),
                List.of());
    }

    /**
     * Where a column was in the table's earlier definition, or -1. The file does not record renames, so a new name in
     * the place of one that has gone counts as one.
     */
    static int formerIndex(Table was, Table now, int column) {
        int index = was.indexOf(now.columns().get(column).name(), column);
        boolean isRenamed = index < 0
                && was.columns().size() == now.columns().size()
                && now.indexOf(was.columns().get(column).name()) < 0
                && was.columns()
                        .get(column)
                        .declaredType()
                        .equals(now.columns().get(column).declaredType());
        return isRenamed ? column : index;
    }

    private static List<String> details(Table was, Table now) {
        List<String> details = new ArrayList<>();
        List<Column> dropped = new ArrayList<>(was.columns());
        for (int i = 0; i < now.columns().size(); i++) {
            Column column = now.columns().get(i);
            int index = formerIndex(was, now, i);
            if (index < 0) {
                details.add("add column " + column.name());
                continue;
            }
            Column former = was.columns().get(index);
            dropped.remove(former);
            if (!former.name().equals(column.name())) {
                details.add("rename column %s → %s".formatted(former.name(), column.name()));
            } else if (!former.equals(column)) {
                details.add("alter column " + column.name());
            }
        }
        dropped.forEach(column -> details.add("drop column " + column.name()));
        return details;
    }

    private static String operation(@Nullable Object before, @Nullable Object after) {
        return before == null ? "create" : after == null ? "drop" : "alter";
    }
}
