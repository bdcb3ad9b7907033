package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.support.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table of the sink as it is at one moment, beside the fields that it is sent.
 *
 * @param fields in declared order
 * @param key those of them that make the key
 * @param tenant whose rows count; null for all
 * @param columns none if the sink has no such table
 */
record SinkTable(
        SinkDatabase sink,
        List<String> name,
        List<ComparedField> fields,
        List<ComparedField> key,
        @Nullable String tenant,
        List<SinkColumn> columns) {

    /**
     * A column that the sink lacks counts as NULL.
     *
     * @param order of the cells in a row
     */
    void read(List<ComparedField> order, RowFile rows) {
        if (columns.isEmpty()) {
            return;
        }
        List<SinkColumn> read =
                order.stream().flatMap(field -> readable(field).stream()).toList();
        int[] slots = IntStream.range(0, order.size())
                .filter(i -> column(order.get(i)).isPresent())
                .toArray();
        @Nullable Object[] cells = new Object[order.size()];
        sink.scan(name, read, tenant, row -> {
            for (int i = 0; i < slots.length; i++) {
                cells[slots[i]] = order.get(slots[i]).common(row[i]);
            }
            rows.add(cells, key.size(), RowFile.SINK, true);
        });
    }

    private Optional<SinkColumn> readable(ComparedField field) {
        Optional<SinkColumn> column = column(field);
        if (column.isEmpty() && key.contains(field)) {
            throw new RowtailException("The sink's table %s lacks the key column %s. Drop the table, and repair it."
                    .formatted(sink.quote(name), field.column));
        }
        SinkColumn.Storage storage = column.map(SinkColumn::storage).orElse(null);
        if (storage == SinkColumn.Storage.UNKNOWN
                || (storage == SinkColumn.Storage.JSONB && field.kind != FieldKind.JSON)) {
            throw new RowtailException("Cannot account for the type %s of column %s in the sink's table %s."
                    .formatted(column.orElseThrow().type(), field.column, sink.quote(name)));
        }
        return column;
    }

    private Optional<SinkColumn> column(ComparedField field) {
        return columns.stream()
                .filter(column -> sink.settings.dialect.isSameColumn(column.name(), field.column))
                .findFirst();
    }

    /** If not, sending the rows again would at best change nothing, and could stop the sink for all of its tables. */
    boolean takesRows() {
        boolean addsColumns = sink.settings.get("schema.evolution", "").equalsIgnoreCase("basic");
        return fields.stream()
                .allMatch(field -> column(field).map(field.range::fits).orElse(addsColumns));
    }

    /** The SQL that makes the table fit for the rows. */
    List<TableReport.Advice> advice(boolean hasRows) {
        if (columns.isEmpty()) {
            return List.of(new TableReport.Advice(
                    hasRows ? "The sink has no such table." : "The table is empty, so the sink has not created it.",
                    create()));
        }
        Dialect dialect = sink.settings.dialect;
        String table = sink.quote(name);
        List<TableReport.Advice> advice = new ArrayList<>();
        List<SinkColumn> others = new ArrayList<>(columns);
        others.removeIf(column -> tenant != null && column.name().equals(Names.DATABASE));
        for (ComparedField field : fields) {
            SinkColumn column = column(field).orElse(null);
            others.remove(column);
            if (column == null) {
                advice.add(new TableReport.Advice(
                        "The sink has no column %s.".formatted(field.column),
                        "ALTER TABLE %s ADD COLUMN %s;".formatted(table, definition(field))));
            } else if (!field.range.fits(column)) {
                advice.add(new TableReport.Advice(
                        "The type of column %s, %s, cannot hold its values.".formatted(column.name(), column.type()),
                        dialect.retype.formatted(
                                table, dialect.quote(column.name()), field.sqlType(key.contains(field)))));
            }
        }
        for (SinkColumn column : others) {
            advice.add(new TableReport.Advice(
                    "The source sends no column %s. Drop it, unless you added it or another database has it."
                            .formatted(column.name()),
                    "ALTER TABLE %s DROP COLUMN %s;".formatted(table, dialect.quote(column.name()))));
        }
        return advice;
    }

    private String create() {
        Dialect dialect = sink.settings.dialect;
        String parts = fields.stream().map(this::definition).collect(Collectors.joining(", "));
        String keyNames = key.stream().map(field -> dialect.quote(field.column)).collect(Collectors.joining(", "));
        if (tenant != null) {
            parts += ", " + dialect.quote(Names.DATABASE) + " " + FieldKind.STRING.sqlType(dialect, 0, true);
            keyNames = dialect.quote(Names.DATABASE) + ", " + keyNames;
        }
        return "CREATE TABLE %s (%s, PRIMARY KEY (%s));".formatted(sink.quote(name), parts, keyNames);
    }

    private String definition(ComparedField field) {
        return sink.settings.dialect.quote(field.column) + " " + field.sqlType(key.contains(field));
    }
}
