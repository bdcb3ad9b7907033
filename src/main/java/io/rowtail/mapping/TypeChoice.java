package io.rowtail.mapping;

import io.rowtail.Sql;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.schema.Affinity;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The values of {@code type.mapping}: two ways to choose a column's type. Both go by its affinity where that is
 * telling. Any other choice rests on sampled values, so a store keeps it as a note.
 */
public enum TypeChoice {
    /** What the column is declared as, if the values agree. */
    DECLARED,
    /** The storage class of most values. */
    STORED;

    /** How many of a table's rows to look at. */
    public static final int SAMPLE_ROWS = 100;

    /** What {@link #DECLARED} takes for NULL where a column's type has no place for it. */
    public static final Value EMPTY_TEXT = new Value.Text("");

    // Whole words, since POINT and INTERVAL have INTEGER affinity too.
    private static final Pattern INTEGER = Pattern.compile("(?i)\\bu?(tiny|small|medium|big)?int(eger|\\d+)?\\b");
    private static final Pattern BOOLEAN = Pattern.compile("(?i)\\b(bool|boolean|bit)\\b");
    private static final Pattern DECIMAL = Pattern.compile("(?i)\\b(decimal|dec|numeric|number|money)\\b");
    private static final Pattern SCALE = Pattern.compile("\\(\\s*([1-9]\\d{0,2})\\s*,\\s*(\\d{1,3})\\s*\\)");

    /** The type that the declaration settles whatever the values are, if it does. */
    public static Optional<ColumnType> settled(Column column) {
        return Optional.ofNullable(
                switch (column.affinity()) {
                    case INTEGER -> INTEGER.matcher(column.declaredType()).find() ? PlainType.INT64 : null;
                    case TEXT -> PlainType.STRING;
                    case REAL -> PlainType.FLOAT64;
                    case BLOB -> column.declaredType().isEmpty() ? null : PlainType.BYTES;
                    case NUMERIC -> null;
                });
    }

    /** The name of the note that holds a column's type. */
    public static String noteKey(String table, Column column) {
        return "type %s.%s %s".formatted(Sql.quote(table), Sql.quote(column.name()), column.declaredType());
    }

    public static ColumnType fromNote(String note) {
        return Arrays.stream(PlainType.values())
                .filter(type -> type.name().equals(note))
                .map(ColumnType.class::cast)
                .findFirst()
                .orElseGet(() -> ColumnType.parse(note));
    }

    /**
     * The type of a column that is not {@link #settled}, given some rows of any version of its table.
     *
     * @param inKey whether values that differ must stay different
     */
    public ColumnType choose(Table table, Column column, boolean inKey, List<Row> sample) {
        List<Value> values = values(List.of(column), inKey, sample);
        if (values.isEmpty() && !column.declaredType().isEmpty()) {
            // An application stores a deleted_at that is still NULL the way it stores its created_at.
            List<Column> alike = table.columns().stream()
                    .filter(other -> other.declaredType().equalsIgnoreCase(column.declaredType()))
                    .toList();
            values = values(alike, inKey, sample);
        }
        return this == STORED ? bestFit(column, values) : asDeclared(column, inKey, values);
    }

    private static ColumnType asDeclared(Column column, boolean inKey, List<Value> values) {
        // Text holds a mixture of numbers and text, where any other type would stop a typed sink at once.
        PlainType best = bestFit(column, values);
        Stream<ColumnType> byValues = best == PlainType.STRING ? Stream.of() : Stream.of(best);
        return Stream.of(meanings(column, values), byValues, Stream.of(NamedType.STRING))
                .<ColumnType>flatMap(types -> types)
                .filter(type -> values.stream()
                        .map(type::fit)
                        .allMatch(fitted -> fitted != null && !(inKey && fitted instanceof ColumnType.Inexact)))
                .findFirst()
                .orElse(best == PlainType.STRING ? NamedType.STRING : best);
    }

    /** What a declaration may mean, in order of preference. */
    private static Stream<ColumnType> meanings(Column column, List<Value> values) {
        if (column.affinity() != Affinity.NUMERIC) {
            return Stream.of();
        }
        if (BOOLEAN.matcher(column.declaredType()).find()) {
            return Stream.of(NamedType.BOOLEAN);
        }
        if (DECIMAL.matcher(column.declaredType()).find()) {
            Matcher scale = SCALE.matcher(column.declaredType());
            return Stream.concat(
                    scale.results()
                            .map(found ->
                                    new DecimalType(Integer.parseInt(found.group(1)), Integer.parseInt(found.group(2))))
                            .filter(type -> type.scale() <= type.precision()),
                    Stream.of(NamedType.DECIMAL));
        }
        return switch (Sql.foldCase(column.declaredType()).replaceFirst("(?s)[\\s(].*", "")) {
            case "datetime", "datetime2", "smalldatetime", "datetimeoffset", "timestamp", "timestamptz" ->
                // NUMERIC affinity stores whole seconds as integers, but fractions may follow.
                Stream.of(new TimeType(TimeText.timestampKind(values), TimeCount.AUTO), PlainType.FLOAT64);
            case "date" -> Stream.of(new TimeType(TimeType.Kind.DATE, TimeCount.AUTO));
            case "time" -> Stream.of(new TimeType(TimeType.Kind.TIME, TimeCount.AUTO));
            case "json", "jsonb" -> Stream.of(NamedType.JSON);
            case "uuid", "guid", "uniqueidentifier" -> Stream.of(NamedType.UUID_TEXT);
            case "string" -> Stream.of(NamedType.STRING);
            default -> Stream.of();
        };
    }

    private static PlainType bestFit(Column column, List<Value> values) {
        List<PlainType> candidates = candidates(column);
        Comparator<PlainType> byFits = Comparator.comparingLong(
                type -> values.stream().filter(value -> type.fit(value) != null).count());
        return Collections.max(candidates, byFits.thenComparingInt(type -> -candidates.indexOf(type)));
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

    private List<Value> values(List<Column> columns, boolean inKey, List<Row> rows) {
        return rows.stream()
                .flatMap(row -> columns.stream()
                        .filter(column -> row.table().indexOf(column.name()) >= 0)
                        .map(column -> row.get(column.name())))
                .filter(value -> !(value instanceof Value.Null))
                .filter(value -> this == STORED || inKey || !value.equals(EMPTY_TEXT))
                .toList();
    }
}
