package io.rowtail.connect.verify;

import io.rowtail.support.Names;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes the SQL that makes a sink's table fit for a table's rows.
 *
 * @param table its quoted name
 * @param key indexes into the fields
 * @param tagged whether rows also name their database
 */
record SchemaMending(Dialect dialect, String table, List<ComparedField> fields, List<Integer> key, boolean tagged) {
    /** @param columns none if the sink has no such table */
    List<TableReport.Advice> advise(List<SinkColumn> columns, boolean isEmpty) {
        if (columns.isEmpty()) {
            return List.of(new TableReport.Advice(
                    isEmpty ? "The table is empty, so the sink has not created it." : "The sink has no such table.",
                    create()));
        }
        List<TableReport.Advice> advice = new ArrayList<>();
        List<SinkColumn> others = new ArrayList<>(columns);
        others.removeIf(column -> tagged && column.name().equals(Names.DATABASE));
        for (ComparedField field : fields) {
            SinkColumn column = others.stream()
                    .filter(other -> dialect.isSameColumn(other.name(), field.column))
                    .findFirst()
                    .orElse(null);
            others.remove(column);
            if (column == null) {
                advice.add(new TableReport.Advice(
                        "The sink has no column %s.".formatted(field.column),
                        "ALTER TABLE %s ADD COLUMN %s;".formatted(table, definition(field))));
            } else if (!field.range.fits(column)) {
                advice.add(new TableReport.Advice(
                        "The type of column %s, %s, cannot hold its values.".formatted(column.name(), column.type()),
                        dialect.retype.formatted(table, dialect.quote(column.name()), type(field))));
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
        List<String> parts =
                new ArrayList<>(fields.stream().map(this::definition).toList());
        List<String> keyNames = new ArrayList<>(
                key.stream().map(i -> dialect.quote(fields.get(i).column)).toList());
        if (tagged) {
            parts.add(dialect.quote(Names.DATABASE) + " " + FieldKind.STRING.sqlType(dialect, 0, true));
            keyNames.add(0, dialect.quote(Names.DATABASE));
        }
        return "CREATE TABLE %s (%s, PRIMARY KEY (%s));"
                .formatted(table, String.join(", ", parts), String.join(", ", keyNames));
    }

    private String definition(ComparedField field) {
        return dialect.quote(field.column) + " " + type(field);
    }

    private String type(ComparedField field) {
        return field.sqlType(key.contains(fields.indexOf(field)));
    }
}
