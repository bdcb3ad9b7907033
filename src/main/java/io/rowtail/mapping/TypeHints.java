package io.rowtail.mapping;

import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Guesses at what a column's values mean. The connector never acts on a guess; a user may, after checking it. */
public final class TypeHints {
    private static final Pattern TIME_NAME =
            Pattern.compile("(?i:date|time|_(at|on|ts)$|^(created|updated)$)|[a-z]At$");
    private static final Pattern UUID_NAME = Pattern.compile("(?i)[ug]uid");
    private static final Set<ColumnType> PLAIN =
            Set.of(PlainType.INT64, PlainType.FLOAT64, PlainType.STRING, PlainType.BYTES);
    private static final int FIRST_LIKELY_YEAR = 2002;
    private static final int LAST_LIKELY_YEAR = 2100;

    private TypeHints() {}

    /** The richer types that a column with a plain one may be, in order of preference. */
    public static List<ColumnType> candidates(TypedColumn typed) {
        // A key that is text may be so because its spellings would collide.
        if (typed.request().told()
                || !PLAIN.contains(typed.type())
                || (typed.request().inKey() && typed.type() == PlainType.STRING)) {
            return List.of();
        }
        if (says(UUID_NAME, typed.column())) {
            return List.of(PlainType.UUID);
        }
        Stream<ColumnType> texts = Stream.of(
                new TimeType(TimeType.Kind.DATE, TimeCount.AUTO),
                new TimeType(TimeType.Kind.MICRO_TIMESTAMP, TimeCount.AUTO),
                new TimeType(TimeType.Kind.ZONED_TIMESTAMP, TimeCount.AUTO),
                PlainType.JSON);
        Stream<ColumnType> counts = Stream.of(TimeCount.values())
                .filter(count -> count != TimeCount.AUTO && says(TIME_NAME, typed.column()))
                .map(count -> new TimeType(TimeType.Kind.MICRO_TIMESTAMP, count));
        return Stream.concat(texts, counts).toList();
    }

    private static boolean says(Pattern words, Column column) {
        return words.matcher(column.name()).find()
                || words.matcher(column.declaredType()).find();
    }

    /** Of a value that is neither NULL nor blank. */
    public static boolean isLikely(ColumnType type, Value value) {
        if (value instanceof Value.Text text) {
            boolean bareScalar =
                    type == PlainType.JSON && "[{".indexOf(text.value().charAt(0)) < 0;
            boolean timeAtMidnight = type instanceof TimeType time
                    && time.kind() == TimeType.Kind.DATE
                    && text.value().contains(":");
            return !bareScalar && !timeAtMidnight && type.holds(value);
        }
        if (type instanceof TimeType time) {
            OffsetDateTime read =
                    time.count() == TimeCount.AUTO ? null : time.count().read(value);
            return read != null && read.getYear() >= FIRST_LIKELY_YEAR && read.getYear() <= LAST_LIKELY_YEAR;
        }
        return type != PlainType.JSON && type.holds(value);
    }
}
