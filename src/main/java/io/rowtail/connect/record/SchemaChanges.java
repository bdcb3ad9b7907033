package io.rowtail.connect.record;

import static org.apache.kafka.connect.data.Schema.BOOLEAN_SCHEMA;
import static org.apache.kafka.connect.data.Schema.INT32_SCHEMA;
import static org.apache.kafka.connect.data.Schema.INT64_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_STRING_SCHEMA;
import static org.apache.kafka.connect.data.Schema.STRING_SCHEMA;

import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.diff.SchemaChange;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Schema-change events in Debezium's shape, with the table's previous definition added. The stream has taken out the
 * excluded columns, the defaults of masked ones, and the SQL of their tables.
 */
final class SchemaChanges {
    private static final Schema COLUMN = named("Column")
            .field("name", STRING_SCHEMA)
            .field("typeName", STRING_SCHEMA)
            .field("position", INT32_SCHEMA)
            .field("optional", BOOLEAN_SCHEMA)
            .field("generated", BOOLEAN_SCHEMA)
            .field("defaultValueExpression", OPTIONAL_STRING_SCHEMA)
            .build();
    private static final Schema TABLE = named("Table")
            .optional()
            .field("primaryKeyColumnNames", SchemaBuilder.array(STRING_SCHEMA).build())
            .field("columns", SchemaBuilder.array(COLUMN).build())
            .build();
    private static final Schema CHANGE = named("TableChange")
            .field("type", STRING_SCHEMA)
            .field("id", STRING_SCHEMA)
            .field("table", TABLE)
            .field("previousTable", TABLE)
            .build();
    private static final Schema KEY =
            named("SchemaChangeKey").field("databaseName", STRING_SCHEMA).build();
    // Debezium's JDBC sink knows from the end of this name to pass these records over.
    private static final Schema VALUE = named("SchemaChangeValue")
            .field("source", Metadata.SOURCE)
            .field("ts_ms", INT64_SCHEMA)
            .field("databaseName", STRING_SCHEMA)
            .field("ddl", OPTIONAL_STRING_SCHEMA)
            .field("tableChanges", SchemaBuilder.array(CHANGE).build())
            .build();

    private SchemaChanges() {}

    static Struct key(NamedDatabase database) {
        return new Struct(KEY).put("databaseName", database.name());
    }

    static Struct value(SchemaChange change, Struct source, NamedDatabase database) {
        Table after = change.after();
        boolean showSql = after != null && !after.sql().isEmpty();
        Struct tableChange = new Struct(CHANGE)
                .put("type", change.before() == null ? "CREATE" : after == null ? "DROP" : "ALTER")
                .put("id", change.table().name())
                .put("table", describe(after))
                .put("previousTable", describe(change.before()));
        return new Struct(VALUE)
                .put("source", source)
                .put("ts_ms", System.currentTimeMillis())
                .put("databaseName", database.name())
                .put("ddl", showSql ? change.table().sql() : null)
                .put("tableChanges", List.of(tableChange));
    }

    private static @Nullable Struct describe(@Nullable Table table) {
        if (table == null) {
            return null;
        }
        List<Struct> columns = new ArrayList<>();
        for (Column column : table.columns()) {
            columns.add(new Struct(COLUMN)
                    .put("name", column.name())
                    .put("typeName", column.declaredType())
                    .put("position", columns.size() + 1)
                    .put("optional", !column.notNull())
                    .put("generated", column.generated())
                    .put("defaultValueExpression", column.defaultSql()));
        }
        return new Struct(TABLE)
                .put(
                        "primaryKeyColumnNames",
                        table.key().stream().map(Column::name).toList())
                .put("columns", columns);
    }

    private static SchemaBuilder named(String name) {
        return SchemaBuilder.struct().name("io.rowtail.connect." + name);
    }
}
