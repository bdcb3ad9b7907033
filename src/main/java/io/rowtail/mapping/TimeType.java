package io.rowtail.mapping;

import io.rowtail.RowtailException;
import io.rowtail.format.Value;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Gives an {@link OffsetDateTime}, from text or from a number.
 *
 * @param count how to read a number
 */
public record TimeType(Kind kind, TimeCount count) implements ColumnType {
    private static final Pattern BLANK = Pattern.compile("(0000-00-00([ T]00:00(:00(\\.0+)?)?Z?)?)?");

    public enum Kind {
        DATE(ChronoUnit.MILLIS, TimeCount.MILLIS),
        TIME(ChronoUnit.MICROS, TimeCount.MICROS),
        TIMESTAMP(ChronoUnit.MILLIS, TimeCount.MILLIS),
        MICRO_TIMESTAMP(ChronoUnit.MICROS, TimeCount.MICROS),
        NANO_TIMESTAMP(ChronoUnit.NANOS, TimeCount.NANOS),
        ZONED_TIMESTAMP(ChronoUnit.NANOS, TimeCount.MILLIS);

        public final ChronoUnit precision;
        private final TimeCount usualCount;

        Kind(ChronoUnit precision, TimeCount usualCount) {
            this.precision = precision;
            this.usualCount = usualCount;
        }
    }

    static Optional<TimeType> parse(String name) {
        String word = name.replaceFirst("\\(.*", "");
        return Arrays.stream(Kind.values())
                .filter(kind -> kind.name().equalsIgnoreCase(word))
                .findFirst()
                .map(kind -> word.equals(name) ? new TimeType(kind, kind.usualCount) : withCount(kind, name));
    }

    private static TimeType withCount(Kind kind, String name) {
        return Arrays.stream(TimeCount.values())
                .map(count -> new TimeType(kind, count))
                .filter(type -> type.toString().equals(name))
                .findFirst()
                .orElseThrow(() -> new RowtailException(
                        "'%s' has no known unit. The units are seconds, millis, micros, nanos, julian, apple and auto."
                                .formatted(name)));
    }

    @Override
    public @Nullable Object fit(Value value) {
        return fit(value, kind.precision);
    }

    /** As {@link #fit(Value)}, for a record that holds times to another precision. */
    public @Nullable Object fit(Value value, ChronoUnit precision) {
        OffsetDateTime time = !(value instanceof Value.Text text)
                ? count.read(value)
                : kind == Kind.TIME ? TimeText.timeOfDay(text.value()) : TimeText.timestamp(text.value());
        if (time == null) {
            return null;
        }
        if (kind == Kind.DATE) {
            return time.toLocalTime().equals(LocalTime.MIDNIGHT) ? time : new Inexact(time);
        }
        boolean losesOffset = kind != Kind.ZONED_TIMESTAMP && !time.getOffset().equals(ZoneOffset.UTC);
        if (kind == Kind.TIME && (losesOffset || !time.toLocalDate().equals(LocalDate.EPOCH))) {
            return null;
        }
        OffsetDateTime cut = time.truncatedTo(precision);
        return losesOffset || cut.getNano() != time.getNano()
                ? new Inexact(kind == Kind.ZONED_TIMESTAMP ? cut : cut.withOffsetSameInstant(ZoneOffset.UTC))
                : time;
    }

    /** Digits past the precision may go, as no sink keeps them. A time of day or an offset may not. */
    @Override
    public boolean holds(Value value) {
        Object fitted = fit(value);
        if (fitted == null || (kind == Kind.DATE && fitted instanceof Inexact)) {
            return false;
        }
        return value instanceof Value.Text text
                ? kind != Kind.MICRO_TIMESTAMP
                        || TimeText.clockEnd(text.value()) == text.value().length()
                : count != TimeCount.AUTO || TimeCount.evidentIn(value) == TimeCount.AUTO;
    }

    /** Local times would soon come with another offset, and a sink keeps no more than microseconds. */
    boolean suitsKey(Value value) {
        return fit(value) instanceof OffsetDateTime time
                && time.getNano() % 1000 == 0
                && !(value instanceof Value.Text text && TimeText.isLocal(text.value()));
    }

    /** MySQL's zero date, too. */
    @Override
    public boolean isBlank(Value value) {
        return value instanceof Value.Text text && BLANK.matcher(text.value()).matches();
    }

    /** With this unit, if it has none yet. */
    TimeType orUnit(TimeCount unit) {
        return count == TimeCount.AUTO && unit != count && kind != Kind.TIME ? new TimeType(kind, unit) : this;
    }

    @Override
    public String toString() {
        return (kind + "(" + count + ")").toLowerCase(Locale.ROOT);
    }
}
