package io.rowtail.mapping;

import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Chooses a column's type: from its declared type where that is telling, and otherwise from its values. */
public final class TypeChoice {
    /** How many of a table's rows to look at. */
    public static final int SAMPLE_ROWS = 100;

    // Whole words, since POINT and INTERVAL have INTEGER affinity too.
    private static final Pattern INTEGER = Pattern.compile("(?i)\\bu?(tiny|small|medium|big)?int(eger|\\d+)?\\b");
    private static final Pattern BOOLEAN = Pattern.compile("(?i)\\b(bool|boolean|bit)\\b");
    private static final Pattern DECIMAL = Pattern.compile("(?i)\\b(decimal|dec|numeric|number|money)\\b");

    private TypeChoice() {}

    /** The type that the declaration settles, if it does. */
    public static Optional<PlainType> declared(Column column) {
        return Optional.ofNullable(
                switch (column.affinity()) {
                    case INTEGER -> INTEGER.matcher(column.declaredType()).find() ? PlainType.INT64 : null;
                    case TEXT -> PlainType.STRING;
                    case REAL -> PlainType.FLOAT64;
                    case BLOB -> column.declaredType().isEmpty() ? null : PlainType.BYTES;
                    case NUMERIC -> null;
                });
    }

    /** The type of one of a table's columns, given some rows of any version of the table. */
    public static PlainType choose(Table table, Column column, List<Row> sample) {
        return declared(column).orElseGet(() -> {
            List<Value> values = values(List.of(column), sample);
            if (values.isEmpty() && !column.declaredType().isEmpty()) {
                // An application stores a deleted_at that is still NULL the way it stores its created_at.
                List<Column> alike = table.columns().stream()
                        .filter(other -> other.declaredType().equalsIgnoreCase(column.declaredType()))
                        .toList();
                values = values(alike, sample);
            }
            return bestFit(candidates(column), values);
        });
    }

    /** In order of preference. Whole amounts in a DECIMAL column are stored as integers, but more will follow. */
    private static List<PlainType> candidates(Column column) {
        if (BOOLEAN.matcher(column.declaredType()).find()) {
            return List.of(PlainType.BOOLEAN, PlainType.STRING, PlainType.INT64, PlainType.FLOAT64, PlainType.BYTES);
        }
        return DECIMAL.matcher(column.declaredType()).find()
                ? List.of(PlainType.FLOAT64, PlainType.INT64, PlainType.STRING, PlainType.BYTES)
                : List.of(PlainType.STRING, PlainType.INT64, PlainType.FLOAT64, PlainType.BYTES);
    }

    private static PlainType bestFit(List<PlainType> candidates, List<Value> values) {
        Comparator<PlainType> byFits = Comparator.comparingLong(
                type -> values.stream().filter(value -> type.fit(value) != null).count());
        return Collections.max(candidates, byFits.thenComparingInt(type -> -candidates.indexOf(type)));
    }

    private static List<Value> values(List<Column> columns, List<Row> rows) {
        return rows.stream()
                .flatMap(row -> columns.stream()
                        .filter(column -> row.table().indexOf(column.name()) >= 0)
                        .map(column -> row.get(column.name())))
                .filter(value -> !(value instanceof Value.Null))
                .toList();
    }
}
