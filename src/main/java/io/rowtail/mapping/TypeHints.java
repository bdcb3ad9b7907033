package io.rowtail.mapping;

import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Guesses at what a column's values mean. The connector never acts on a guess; a user may, after checking it. */
public final class TypeHints {
    private static final Pattern TIME_NAME =
            Pattern.compile("(?i:date|time|_(at|on|ts)$|^(created|updated)$)|[a-z]At$");
    private static final Pattern UUID_NAME = Pattern.compile("(?i)[ug]uid");
    private static final int FIRST_LIKELY_YEAR = 2002;
    private static final int LAST_LIKELY_YEAR = 2100;

    private TypeHints() {}

    /** A richer type that all the values fit, for a column that has a plain one. */
    public static Optional<ColumnType> of(Column column, ColumnType current, List<Value> sample) {
        List<Value> values = sample.stream()
                .filter(value -> !value.equals(TypeChoice.EMPTY_TEXT))
                .toList();
        if (values.isEmpty() || !(current instanceof PlainType || current == NamedType.STRING)) {
            return Optional.empty();
        }
        return candidates(column, values)
                .filter(type -> values.stream().allMatch(value -> isLikely(type, value)))
                .findFirst();
    }

    private static Stream<ColumnType> candidates(Column column, List<Value> values) {
        if (says(UUID_NAME, column)) {
            return Stream.of(NamedType.UUID);
        }
        if (values.stream().allMatch(Value.Text.class::isInstance)) {
            return Stream.of(
                    new TimeType(TimeType.Kind.DATE, TimeCount.AUTO),
                    new TimeType(TimeText.timestampKind(values), TimeCount.AUTO),
                    NamedType.JSON);
        }
        return says(TIME_NAME, column)
                ? Stream.of(TimeCount.values()).map(count -> new TimeType(TimeType.Kind.MICRO_TIMESTAMP, count))
                : Stream.of();
    }

    private static boolean says(Pattern words, Column column) {
        return words.matcher(column.name()).find()
                || words.matcher(column.declaredType()).find();
    }

    private static boolean isLikely(ColumnType type, Value value) {
        if (type instanceof TimeType time && !(value instanceof Value.Text)) {
            OffsetDateTime read = time.count().read(value);
            return read != null && read.getYear() >= FIRST_LIKELY_YEAR && read.getYear() <= LAST_LIKELY_YEAR;
        }
        if (value instanceof Value.Text text) {
            boolean bareScalar =
                    type == NamedType.JSON && "[{".indexOf(text.value().charAt(0)) < 0;
            boolean timeAtMidnight = type instanceof TimeType time
                    && time.kind() == TimeType.Kind.DATE
                    && text.value().contains(":");
            return !bareScalar && !timeAtMidnight && type.fit(value) != null;
        }
        return type.fit(value) != null;
    }
}
