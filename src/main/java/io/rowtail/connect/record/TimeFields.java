package io.rowtail.connect.record;

import static java.time.temporal.ChronoUnit.MICROS;
import static java.time.temporal.ChronoUnit.MILLIS;
import static java.time.temporal.ChronoUnit.NANOS;
import static org.apache.kafka.connect.data.Schema.Type.INT32;
import static org.apache.kafka.connect.data.Schema.Type.INT64;
import static org.apache.kafka.connect.data.Schema.Type.STRING;

import io.rowtail.connect.config.TypeSettings.TimeMode;
import io.rowtail.connect.record.FieldType.Conversion;
import io.rowtail.mapping.TimeType;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Date;
import java.util.function.Function;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.jspecify.annotations.Nullable;

/** Debezium's and Connect's types for dates and times, as {@code time.precision.mode} chooses among them. */
final class TimeFields {
    private static final long NANOS_PER_SECOND = 1_000_000_000;
    private static final long MILLIS_PER_DAY = 86_400_000;

    private TimeFields() {}

    static FieldType of(TimeType type, TimeMode mode) {
        return switch (type.kind()) {
            case DATE -> date(type, mode);
            case TIME, TIMESTAMP, MICRO_TIMESTAMP, NANO_TIMESTAMP -> clock(type, mode);
            case ZONED_TIMESTAMP -> FieldType.debezium(STRING, "time.ZonedTimestamp", as(type, NANOS, TimeFields::iso));
        };
    }

    private static FieldType date(TimeType type, TimeMode mode) {
        return switch (mode) {
            case CONNECT ->
                new FieldType(
                        org.apache.kafka.connect.data.Date::builder,
                        as(type, MILLIS, time -> connect(time.toLocalDate().toEpochDay() * MILLIS_PER_DAY)));
            case ISOSTRING ->
                FieldType.debezium(STRING, "time.IsoDate", as(type, MILLIS, time -> time.toLocalDate() + "Z"));
            case ADAPTIVE, ADAPTIVE_TIME_MICROSECONDS, MICROSECONDS, NANOSECONDS ->
                FieldType.debezium(INT32, "time.Date", as(type, MILLIS, time ->
                        (int) time.toLocalDate().toEpochDay()));
        };
    }

    /** A time of day is a timestamp on the epoch's first day, so only the names differ. */
    private static FieldType clock(TimeType type, TimeMode mode) {
        boolean dated = type.kind() != TimeType.Kind.TIME;
        String noun = dated ? "Timestamp" : "Time";
        return switch (mode) {
            case CONNECT ->
                new FieldType(
                        dated ? Timestamp::builder : Time::builder,
                        as(type, MILLIS, time -> connect(time.toInstant().toEpochMilli())));
            case ISOSTRING ->
                FieldType.debezium(
                        STRING, "time.Iso" + noun, as(type, NANOS, dated ? TimeFields::iso : TimeFields::isoTime));
            case MICROSECONDS -> counted(type, MICROS, noun);
            case NANOSECONDS -> counted(type, NANOS, noun);
            case ADAPTIVE, ADAPTIVE_TIME_MICROSECONDS -> counted(type, type.kind().precision, noun);
        };
    }

    private static FieldType counted(TimeType type, ChronoUnit unit, String noun) {
        long nanosEach = unit.getDuration().toNanos();
        long perSecond = NANOS_PER_SECOND / nanosEach;
        String name = (unit == MICROS ? "time.Micro" : unit == NANOS ? "time.Nano" : "time.") + noun;
        return FieldType.debezium(INT64, name, as(type, unit, time -> {
            long second = time.toEpochSecond();
            // Nanoseconds reach only from 1677 to 2262.
            return Math.abs(second) < Long.MAX_VALUE / perSecond
                    ? (Long) (second * perSecond + time.getNano() / nanosEach)
                    : null;
        }));
    }

    private static Conversion as(
            TimeType type, ChronoUnit precision, Function<OffsetDateTime, @Nullable Object> encoder) {
        Conversion fit = value -> type.fit(value, precision);
        return fit.then(OffsetDateTime.class, encoder);
    }

    @SuppressWarnings("JavaUtilDate") // Connect's own types take no other class.
    private static Date connect(long millis) {
        return new Date(millis);
    }

    private static String iso(OffsetDateTime time) {
        return time.toLocalDate() + "T" + isoTime(time);
    }

    /** As {@code ISO_OFFSET_TIME} prints it, at a fraction of the cost. */
    private static String isoTime(OffsetDateTime time) {
        StringBuilder text = new StringBuilder().append(time.toLocalTime());
        while (time.getNano() != 0 && text.charAt(text.length() - 1) == '0') {
            text.setLength(text.length() - 1);
        }
        return text.append(text.length() == "10:20".length() ? ":00" : "")
                .append(time.getOffset())
                .toString();
    }
}
