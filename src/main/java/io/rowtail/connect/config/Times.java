package io.rowtail.connect.config;

import io.rowtail.format.Value;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.chrono.IsoChronology;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Reads times as applications store them: ISO 8601 text, in UTC unless it has an offset (as in SQLite's date
 * functions), or an integer since the epoch. Each method gives null for anything else, and where it would round.
 */
final class Times {
    private static final DateTimeFormatter TEXT = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .optionalStart()
            .appendPattern("['T'][ ]")
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .appendPattern("[ ][XXX][X]")
            .optionalEnd()
            .parseDefaulting(ChronoField.HOUR_OF_DAY, 0)
            .parseDefaulting(ChronoField.OFFSET_SECONDS, 0)
            .toFormatter(Locale.ROOT)
            .withChronology(IsoChronology.INSTANCE)
            .withResolverStyle(ResolverStyle.STRICT);

    private Times() {}

    static @Nullable Integer epochDay(Value value) {
        OffsetDateTime time = read(value, ChronoUnit.MILLIS);
        if (time == null || !time.toLocalTime().equals(LocalTime.MIDNIGHT)) {
            return null;
        }
        return (int) time.toLocalDate().toEpochDay();
    }

    static @Nullable Long sinceEpoch(Value value, ChronoUnit stored, ChronoUnit wanted) {
        OffsetDateTime time = read(value, stored);
        long nanosEach = wanted.getDuration().toNanos();
        if (time == null || time.getNano() % nanosEach != 0) {
            return null;
        }
        return time.toEpochSecond() * (1_000_000_000 / nanosEach) + time.getNano() / nanosEach;
    }

    static @Nullable String iso(Value value, ChronoUnit stored) {
        OffsetDateTime time = read(value, stored);
        return time == null ? null : DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time);
    }

    /** Only the years that SQLite's date functions know, so that nothing overflows later. */
    private static @Nullable OffsetDateTime read(Value value, ChronoUnit stored) {
        OffsetDateTime time;
        try {
            if (value instanceof Value.Int count) {
                time = Instant.EPOCH.plus(count.value(), stored).atOffset(ZoneOffset.UTC);
            } else if (value instanceof Value.Text text) {
                time = OffsetDateTime.parse(text.value(), TEXT);
            } else {
                return null;
            }
        } catch (DateTimeException notATime) {
            return null;
        }
        return time.getYear() >= 0 && time.getYear() <= 9999 ? time : null;
    }
}
