package io.rowtail.mapping;

import io.rowtail.format.Value;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** What a number counts, and from when, where it stands for a time. */
public enum TimeCount {
    SECONDS(1, 0),
    MILLIS(1_000, 0),
    MICROS(1_000_000, 0),
    NANOS(1_000_000_000, 0),
    /** Days, as SQLite's {@code julianday} gives them. */
    JULIAN(1, -210_866_760_000L),
    /** Seconds since 2001, as in Core Data. */
    APPLE(1, 978_307_200),
    /** Nobody has said. Only integers whose unit is {@linkplain #evidentIn evident} are taken, and 0. */
    AUTO(1_000, 0);

    private static final long NANOS_PER_SECOND = 1_000_000_000;
    private static final long SECONDS_PER_DAY = 86_400;
    // The years that SQLite's date functions know, 0 to 9999.
    private static final long MIN_SECOND = -62_167_219_200L;
    private static final long MAX_SECOND = 253_402_300_799L;

    private final long perSecond;
    private final long epochSecond;

    TimeCount(long perSecond, long epochSecond) {
        this.perSecond = perSecond;
        this.epochSecond = epochSecond;
    }

    /** Seconds from 2001 to 2286, or milliseconds from 1973 to 5138. Any other value leaves it {@link #AUTO}. */
    static TimeCount evidentIn(Value value) {
        long count = value instanceof Value.Int integer ? integer.value() : 0;
        if (count >= 1_000_000_000L && count <= 10_000_000_000L) {
            return SECONDS;
        }
        return count >= 100_000_000_000L && count <= 100_000_000_000_000L ? MILLIS : AUTO;
    }

    /** Whether a real has more digits than are read. SQLite's Julian days are whole milliseconds, however they print. */
    boolean rounds(double real) {
        double millisPerDay = SECONDS_PER_DAY * 1000.0;
        return this == JULIAN
                ? Math.rint(real * millisPerDay) / millisPerDay != real
                : BigDecimal.valueOf(real).scale() > (perSecond == 1 ? 6 : perSecond == 1_000 ? 3 : 0);
    }

    /** Null for anything but a number in range. */
    @Nullable
    OffsetDateTime read(Value value) {
        if (value instanceof Value.Int integer) {
            long count = integer.value();
            if (this == AUTO && count != 0) {
                return evidentIn(value) == AUTO ? null : evidentIn(value).read(value);
            }
            return this == JULIAN ? read((double) count) : at(count, 0);
        }
        return value instanceof Value.Real real && this != AUTO ? read(real.value()) : null;
    }

    /** Rounds away what is only the double's error: below a microsecond, and for days, as SQLite does, a millisecond. */
    private @Nullable OffsetDateTime read(double real) {
        double count = this == JULIAN ? real * SECONDS_PER_DAY : real;
        if (Math.abs(count) >= 0x1p62) {
            return null;
        }
        double whole = Math.floor(count);
        long step = this == JULIAN ? 1_000_000 : 1_000;
        return at((long) whole, Math.round((count - whole) * NANOS_PER_SECOND / perSecond / step) * step);
    }

    private @Nullable OffsetDateTime at(long count, long moreNanos) {
        long nanos = Math.floorMod(count, perSecond) * (NANOS_PER_SECOND / perSecond) + moreNanos;
        // An overflow lands far outside the range too.
        long second = Math.floorDiv(count, perSecond) + epochSecond + nanos / NANOS_PER_SECOND;
        return second < MIN_SECOND || second > MAX_SECOND
                ? null
                : LocalDateTime.ofEpochSecond(second, (int) (nanos % NANOS_PER_SECOND), ZoneOffset.UTC)
                        .atOffset(ZoneOffset.UTC);
    }
}
