package io.rowtail.connect.verify;

import static java.time.format.DateTimeFormatter.ISO_LOCAL_DATE;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_DATE_TIME;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_TIME;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;

/**
 * A date, a time of day or a timestamp, as exactly as a sink keeps it.
 *
 * @param micros since 1970 in UTC, or since midnight
 */
record Moment(Kind kind, long micros) {
    static final long MICROS_PER_DAY = 86_400_000_000L;

    enum Kind {
        DATE,
        TIME,
        TIMESTAMP
    }

    /** Cuts off nanoseconds. */
    static Moment of(Kind kind, Instant time) {
        return new Moment(kind, time.getEpochSecond() * 1_000_000 + time.getNano() / 1000);
    }

    LocalDateTime inUtc() {
        return LocalDate.EPOCH.atStartOfDay().plus(micros, ChronoUnit.MICROS);
    }

    @Override
    public String toString() {
        return (kind == Kind.DATE ? ISO_LOCAL_DATE : kind == Kind.TIME ? ISO_LOCAL_TIME : ISO_LOCAL_DATE_TIME)
                .format(inUtc());
    }
}
