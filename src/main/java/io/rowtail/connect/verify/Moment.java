package io.rowtail.connect.verify;

import static java.time.format.DateTimeFormatter.ISO_LOCAL_DATE;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_DATE_TIME;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_TIME;

import io.rowtail.connect.verify.SinkColumn.Storage;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;

/**
 * A date, a time of day or a timestamp, as exactly as a sink keeps it.
 *
 * @param micros since 1970 in UTC, or since midnight
 */
record Moment(Storage kind, long micros) {
    static final long MICROS_PER_DAY = 86_400_000_000L;

    /** Cuts off nanoseconds. */
    static Moment of(Storage kind, Instant time) {
        return new Moment(kind, time.getEpochSecond() * 1_000_000 + time.getNano() / 1000);
    }

    LocalDateTime inUtc() {
        return LocalDate.EPOCH.atStartOfDay().plus(micros, ChronoUnit.MICROS);
    }

    @Override
    public String toString() {
        return (kind == Storage.DATE ? ISO_LOCAL_DATE : kind == Storage.TIME ? ISO_LOCAL_TIME : ISO_LOCAL_DATE_TIME)
                .format(inUtc());
    }
}
