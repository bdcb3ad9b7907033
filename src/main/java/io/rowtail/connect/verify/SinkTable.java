package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.connect.verify.SinkColumn.Storage;
import io.rowtail.diff.SpillSpace;
import io.rowtail.support.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A table of the sink as it was last read, beside the fields that it is sent. */
final class SinkTable {
    static final String DROP_COLUMN = " DROP COLUMN ";

    /** In quotes. */
    final String name;

    private final SinkDatabase sink;
    private final List<ComparedField> fields;
    private final List<ComparedField> key;
    private final @Nullable String tenant;
    /** None if the sink has no such table. */
    private volatile List<SinkColumn> columns = List.of();

    /** @param fields with the key's first */
    SinkTable(SinkDatabase sink, String name, List<ComparedField> fields, int keyFields, @Nullable String tenant) {
        this.sink = sink;
        this.name = name;
        this.fields = fields;
        this.tenant = tenant;
        key = fields.subList(0, keyFields);
    }

    Future<RowFile> read(SpillSpace space) {
        return sink.reader.submit(() -> {
            RowFile rows = new RowFile(space, key.size(), fields.size());
            columns = sink.columns(name);
            fields.forEach(field -> field.inSink = column(field));
            if (!columns.isEmpty()) {
                sink.scan(name, fields, tenant, rows);
            }
            return rows;
        });
    }

    private @Nullable SinkColumn column(ComparedField field) {
        for (SinkColumn column : columns) {
            if (sink.settings.dialect.isSameColumn(column.name(), field.column)) {
                if (column.storage() == Storage.UNKNOWN
                        || (column.storage() == Storage.JSONB && field.kind != FieldKind.JSON)) {
                    throw new RowtailException("Cannot account for the type %s of column %s in the sink's table %s."
                            .formatted(column.type(), field.column, name));
                }
                return column;
            }
        }
        if (!columns.isEmpty() && key.contains(field)) {
            throw new RowtailException("The sink's table %s lacks the key column %s. Drop the table, and repair it."
                    .formatted(name, field.column));
        }
        return null;
    }

    /** If not, sending the rows again would at best change nothing, and could stop the sink for all of its tables. */
    boolean takesRows() {
        boolean addsColumns = sink.settings.get("schema.evolution", "").equalsIgnoreCase("basic");
        return fields.stream().allMatch(field -> field.inSink == null ? addsColumns : field.range.fits(field.inSink));
    }

    /** The SQL that makes the table fit for the rows. */
    List<TableReport.Advice> advice(boolean hasRows) {
        if (columns.isEmpty()) {
            return List.of(new TableReport.Advice(
                    hasRows ? "The sink has no such table." : "The table is empty, so the sink has not created it.",
                    create()));
        }
        Dialect dialect = sink.settings.dialect;
        List<TableReport.Advice> advice = new ArrayList<>();
        List<SinkColumn> others = new ArrayList<>(columns);
        others.removeIf(column -> tenant != null && column.name().equals(Names.DATABASE));
        for (ComparedField field : fields) {
            SinkColumn column = field.inSink;
            others.remove(column);
            if (column == null) {
                advice.add(new TableReport.Advice(
                        "The sink has no column %s.".formatted(field.column),
                        "ALTER TABLE %s ADD COLUMN %s;".formatted(name, definition(field))));
            } else if (!field.range.fits(column)) {
                advice.add(new TableReport.Advice(
                        "The type of column %s, %s, cannot hold its values.".formatted(column.name(), column.type()),
                        dialect.choose(
                                        "ALTER TABLE %1$s ALTER COLUMN %2$s TYPE %3$s USING %2$s::%3$s;",
                                        "ALTER TABLE %s MODIFY %s %s;")
                                .formatted(name, dialect.quote(column.name()), field.sqlType(key.contains(field)))));
            }
        }
        for (SinkColumn column : others) {
            advice.add(new TableReport.Advice(
                    "The source sends no column %s. Drop it, unless you added it or another connector sends it."
                            .formatted(column.name()),
                    drop(column)));
        }
        return advice;
    }

    /** The SQL that would drop a column that is sent. It may be the advice for another database that shares the table. */
    List<String> harmfulSql() {
        return fields.stream()
                .map(field -> field.inSink)
                .filter(Objects::nonNull)
                .map(this::drop)
                .toList();
    }

    private String drop(SinkColumn column) {
        return "ALTER TABLE " + name + DROP_COLUMN + sink.settings.dialect.quote(column.name()) + ";";
    }

    private String create() {
        Dialect dialect = sink.settings.dialect;
        String parts = fields.stream().map(this::definition).collect(Collectors.joining(", "));
        String keyNames = key.stream().map(field -> dialect.quote(field.column)).collect(Collectors.joining(", "));
        if (tenant != null) {
            parts += ", " + dialect.quote(Names.DATABASE) + " " + FieldKind.STRING.sqlType(dialect, 0, true);
            keyNames = dialect.quote(Names.DATABASE) + ", " + keyNames;
        }
        return "CREATE TABLE %s (%s, PRIMARY KEY (%s));".formatted(name, parts, keyNames);
    }

    private String definition(ComparedField field) {
        return sink.settings.dialect.quote(field.column) + " " + field.sqlType(key.contains(field));
    }
}
