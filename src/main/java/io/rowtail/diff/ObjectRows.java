package io.rowtail.diff;

import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import io.rowtail.schema.SchemaObject;
import io.rowtail.schema.Table;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lets a {@link SchemaObject} travel as a row of a table that no database can have, so that whatever carries rows
 * carries objects too.
 */
public final class ObjectRows {
    public static final Table TABLE = new Table(
            "sqlite_schema",
            List.of(column("type", 1), column("name", 2), column("tbl_name", 0), column("sql", 0)),
            Table.Kind.WITHOUT_ROWID,
            false,
            "");

    private ObjectRows() {}

    public static boolean isOfObject(Change change) {
        return change.table().name().equals(TABLE.name());
    }

    public static RowChange change(@Nullable SchemaObject before, @Nullable SchemaObject after) {
        return new RowChange(before == null ? null : row(before), after == null ? null : row(after));
    }

    public static SchemaObject object(Row row) {
        List<String> texts =
                row.values().stream().map(value -> ((Value.Text) value).value()).toList();
        return new SchemaObject(SchemaObject.Type.valueOf(texts.get(0)), texts.get(1), texts.get(2), texts.get(3));
    }

    private static Row row(SchemaObject object) {
        return new Row(
                TABLE,
                OptionalLong.empty(),
                Stream.of(object.type().name(), object.name(), object.table(), object.sql())
                        .<Value>map(Value.Text::new)
                        .toList());
    }

    private static Column column(String name, int keyPosition) {
        return new Column(name, "TEXT", true, null, keyPosition, false);
    }
}
