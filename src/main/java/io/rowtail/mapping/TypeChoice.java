package io.rowtail.mapping;

import static io.rowtail.mapping.PlainType.BOOLEAN;
import static io.rowtail.mapping.PlainType.BYTES;
import static io.rowtail.mapping.PlainType.FLOAT64;
import static io.rowtail.mapping.PlainType.INT64;
import static io.rowtail.mapping.PlainType.STRING;

import io.rowtail.mapping.TimeType.Kind;
import io.rowtail.schema.Affinity;
import io.rowtail.schema.Column;
import io.rowtail.support.Sql;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The values of {@code type.mapping}: two ways to read a declaration. A column gets the first type that holds its values. */
public enum TypeChoice {
    /** What the column is declared as comes first. */
    DECLARED,
    /** Only storage classes, and booleans that are stored as numbers. */
    STORED;

    // Whole words, since POINT and INTERVAL have INTEGER affinity too.
    private static final Pattern INTEGER = Pattern.compile("(?i)\\bu?(tiny|small|medium|big)?int(eger|\\d+)?\\b");
    private static final Pattern FLAG = Pattern.compile("(?i)\\b(bool|boolean|bit)\\b");
    private static final Pattern MYSQL_FLAG = Pattern.compile("(?i)\\btinyint\\s*\\(\\s*1\\s*\\)");
    private static final Pattern DECIMAL = Pattern.compile("(?i)\\b(decimal|dec|numeric|number|money)\\b");
    private static final Pattern SIZE = Pattern.compile("\\(\\s*(\\d{1,3})\\s*(?:,\\s*(\\d{1,3})\\s*)?\\)");

    /** The storage class that a declaration names, if it does. */
    public static Optional<ColumnType> storageClass(Column column) {
        return Optional.ofNullable(
                switch (column.affinity()) {
                    case INTEGER -> INTEGER.matcher(column.declaredType()).find() ? INT64 : null;
                    case TEXT -> STRING;
                    case REAL -> FLOAT64;
                    case BLOB -> column.declaredType().isEmpty() ? null : BYTES;
                    case NUMERIC -> null;
                });
    }

    /** Equal for declarations that give a key the same type. DATE and DATETIME have one affinity, but do not. */
    public static String keyDeclaration(Column column) {
        return storageClass(column).map(Object::toString).orElseGet(() -> Sql.foldCase(column.declaredType()));
    }

    /** The types that a column may get, in order of preference. The last one holds any value. */
    List<ColumnType> candidates(Column column) {
        List<ColumnType> plain = List.of(INT64, FLOAT64, STRING, BYTES);
        int first = storageClass(column).map(plain::indexOf).orElse(0);
        return Stream.concat(meanings(column), plain.stream().skip(first))
                .distinct()
                .toList();
    }

    /** Whether a declaration says nothing, so that a column without values may come to hold anything. */
    boolean isUntyped(Column column) {
        return storageClass(column).isEmpty() && meanings(column).findAny().isEmpty();
    }

    private Stream<ColumnType> meanings(Column column) {
        String declared = column.declaredType();
        if (column.affinity() != Affinity.NUMERIC) {
            return this == DECLARED && MYSQL_FLAG.matcher(declared).find() ? Stream.of(BOOLEAN) : Stream.of();
        }
        if (FLAG.matcher(declared).find()) {
            return Stream.of(BOOLEAN);
        }
        if (DECIMAL.matcher(declared).find()) {
            // Whole amounts are stored as integers, but fractions will follow.
            return this == STORED ? Stream.of(FLOAT64) : Stream.concat(scaled(declared), Stream.of(PlainType.DECIMAL));
        }
        return switch (this == STORED ? "" : Sql.foldCase(declared).replaceFirst("(?s)[\\s(].*", "")) {
            case "datetime", "datetime2", "smalldatetime", "datetimeoffset", "timestamp", "timestamptz" ->
                Stream.concat(times(Kind.MICRO_TIMESTAMP, Kind.ZONED_TIMESTAMP), Stream.of(FLOAT64));
            case "date" -> times(Kind.DATE, Kind.MICRO_TIMESTAMP, Kind.ZONED_TIMESTAMP);
            case "time" -> Stream.of(new TimeType(Kind.TIME, TimeCount.AUTO));
            case "json", "jsonb" -> Stream.of(PlainType.JSON);
            case "uuid", "guid", "uniqueidentifier" -> Stream.of(PlainType.UUID_TEXT);
            case "binary", "varbinary", "bytea" -> Stream.of(BYTES);
            case "string" -> Stream.of(STRING, BYTES);
            default -> Stream.of();
        };
    }

    /** A precision alone stands for whole numbers only where a double could not hold them. */
    private static Stream<ColumnType> scaled(String declared) {
        Matcher size = SIZE.matcher(declared);
        if (!size.find() || (size.group(2) == null && Integer.parseInt(size.group(1)) <= DecimalType.DOUBLE_DIGITS)) {
            return Stream.of();
        }
        return Stream.of(new DecimalType(
                DecimalType.ANY_PRECISION, size.group(2) == null ? 0 : Integer.parseInt(size.group(2))));
    }

    private static Stream<ColumnType> times(Kind... kinds) {
        return Stream.of(kinds)
                .flatMap(kind -> Stream.of(TimeCount.SECONDS, TimeCount.MILLIS, TimeCount.AUTO)
                        .map(count -> new TimeType(kind, count)));
    }
}
