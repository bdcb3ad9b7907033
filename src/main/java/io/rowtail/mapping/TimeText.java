package io.rowtail.mapping;

import java.time.LocalDate;
import java.time.LocalTime;
import java.time.Month;
import java.time.OffsetDateTime;
import java.time.Year;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/**
 * Reads times as applications write them. Text without an offset is in UTC, as in SQLite's date functions.
 *
 * <pre>
 * 2024-03-01
 * 2024-03-01 10:20:30.123456                  SQLite, Django, Rails; EF Core with seven digits
 * 2024-03-01T10:20Z                           ISO 8601
 * 2024-03-01 10:20:30.123 +00:00              Sequelize
 * 2024-03-01 11:20:30.123 +0100 CET m=+0.25   Go, with the zone's name and a monotonic clock
 * </pre>
 *
 * It runs for every value, so it uses no formatter and throws nothing.
 */
final class TimeText {
    private static final int BAD = -1;
    private static final int MAX_OFFSET_MINUTES = 18 * 60;
    /** Rails writes a time of day with this date, which SQLite also assumes for one. */
    private static final String DUMMY_DATE = "2000-01-01 ";

    private final String text;
    private int at;

    private TimeText(String text) {
        this.text = text;
    }

    static @Nullable OffsetDateTime timestamp(String text) {
        TimeText in = new TimeText(text);
        LocalDate date = in.date();
        if (date == null) {
            return null;
        }
        if (in.atEnd()) {
            return OffsetDateTime.of(date, LocalTime.MIDNIGHT, ZoneOffset.UTC);
        }
        return in.skip('T') || in.skip('t') || in.skip(' ') ? in.timeOn(date) : null;
    }

    /** On 1 January 1970. */
    static @Nullable OffsetDateTime timeOfDay(String text) {
        TimeText in = new TimeText(text);
        in.at = text.startsWith(DUMMY_DATE) ? DUMMY_DATE.length() : 0;
        return in.timeOn(LocalDate.EPOCH);
    }

    /** Where the offset starts in a time that can be read; its length if it has none. */
    static int clockEnd(String text) {
        int at = text.indexOf(':');
        while (at >= 0 && at < text.length() && ":.0123456789".indexOf(text.charAt(at)) >= 0) {
            at++;
        }
        return at < 0 ? text.length() : at;
    }

    /** Whether such a time has another offset than UTC's, or a monotonic clock. */
    static boolean isLocal(String text) {
        return text.chars().skip(clockEnd(text)).anyMatch(c -> c >= '1' && c <= '9');
    }

    private @Nullable LocalDate date() {
        int year = digits(4);
        int month = skip('-') ? digits(2) : BAD;
        int day = skip('-') ? digits(2) : BAD;
        boolean valid = year != BAD
                && month >= 1
                && month <= 12
                && day >= 1
                && day <= Month.of(month).length(Year.isLeap(year));
        return valid ? LocalDate.of(year, month, day) : null;
    }

    private @Nullable OffsetDateTime timeOn(LocalDate date) {
        int hour = digits(2);
        int minute = skip(':') ? digits(2) : BAD;
        boolean hasSeconds = skip(':');
        int second = hasSeconds ? digits(2) : 0;
        int nanos = hasSeconds && skip('.') ? fraction() : 0;
        ZoneOffset offset = offset();
        if (offset == null || hour == BAD || hour > 23 || !isSexagesimal(minute) || !isSexagesimal(second)) {
            return null;
        }
        return OffsetDateTime.of(date, LocalTime.of(hour, minute, second, nanos), offset);
    }

    private int fraction() {
        int nanos = 0;
        for (int weight = 100_000_000; atDigit(); weight /= 10) {
            nanos += weight * (text.charAt(at++) - '0');
        }
        return nanos;
    }

    /** Takes the rest of the text. */
    private @Nullable ZoneOffset offset() {
        boolean spaced = skip(' ');
        boolean west = skip('-');
        if (!west && !skip('+')) {
            if (!skip('Z') && !skip('z') && text.startsWith("UTC", at)) {
                at += "UTC".length();
            }
            return atEnd() ? ZoneOffset.UTC : null;
        }
        int hours = digits(2);
        boolean colon = skip(':');
        int minutes = colon || atDigit() ? digits(2) : 0;
        boolean ends = atEnd() || (spaced && !colon && skip(' '));
        int total = hours * 60 + minutes;
        return ends && hours != BAD && isSexagesimal(minutes) && total <= MAX_OFFSET_MINUTES
                ? ZoneOffset.ofTotalSeconds((west ? -60 : 60) * total)
                : null;
    }

    private int digits(int count) {
        int number = 0;
        for (int i = 0; i < count; i++) {
            if (!atDigit()) {
                return BAD;
            }
            number = number * 10 + text.charAt(at++) - '0';
        }
        return number;
    }

    private static boolean isSexagesimal(int number) {
        return number >= 0 && number < 60;
    }

    private boolean skip(char c) {
        boolean found = !atEnd() && text.charAt(at) == c;
        at += found ? 1 : 0;
        return found;
    }

    private boolean atDigit() {
        return !atEnd() && text.charAt(at) >= '0' && text.charAt(at) <= '9';
    }

    private boolean atEnd() {
        return at == text.length();
    }
}
