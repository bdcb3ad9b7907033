package io.rowtail.mapping;

import io.rowtail.RowtailException;
import io.rowtail.format.Value;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Gives a {@link BigDecimal}, rounded to the scale as other databases do it: halves away from zero.
 *
 * @param precision can be {@link #ANY_PRECISION}, which is written as {@code *}
 */
public record DecimalType(int precision, int scale) implements ColumnType {
    public static final int ANY_PRECISION = Integer.MAX_VALUE;

    private static final Pattern NAME = Pattern.compile("decimal\\(([1-9]\\d{0,2}|\\*),(\\d{1,3})\\)");
    // Bounded, because BigDecimal takes quadratic time over digits and expands exponents.
    private static final Pattern NUMBER = Pattern.compile("[-+]?\\d{1,999}(\\.\\d{1,999})?([eE][-+]?\\d{1,3})?");
    /** No two decimals of this many digits have the same double. */
    static final int DOUBLE_DIGITS = 15;

    /** How many places past the scale the error of binary arithmetic may begin. */
    private static final int NOISE_PLACES = 6;

    static Optional<DecimalType> parse(String name) {
        Matcher match = NAME.matcher(name);
        if (!match.matches()) {
            return Optional.empty();
        }
        int precision = match.group(1).equals("*") ? ANY_PRECISION : Integer.parseInt(match.group(1));
        DecimalType type = new DecimalType(precision, Integer.parseInt(match.group(2)));
        if (type.scale > type.precision) {
            throw new RowtailException("The scale of %s exceeds its precision.".formatted(type));
        }
        return Optional.of(type);
    }

    @Override
    public @Nullable Object fit(Value value) {
        BigDecimal number = value instanceof Value.Real real && isOnScale(real.value())
                ? BigDecimal.valueOf(Math.round(real.value() * Math.pow(10, scale)), scale)
                : number(value);
        if (number == null) {
            return null;
        }
        BigDecimal scaled = number.setScale(scale, RoundingMode.HALF_UP);
        if (scaled.precision() > precision) {
            return null;
        }
        return scaled.compareTo(number) == 0 ? scaled : new Inexact(scaled);
    }

    /** Also what arithmetic leaves of an amount: 100 - 99.99 is stored as 0.010000000000005116, and means 0.01. */
    @Override
    public boolean holds(Value value) {
        Object fitted = value instanceof Value.Text ? null : fit(value);
        BigDecimal stored = fitted instanceof Inexact ? number(value) : null;
        if (stored == null || !(fitted instanceof Inexact rounded)) {
            return fitted != null;
        }
        BigDecimal error = stored.subtract((BigDecimal) rounded.value()).abs();
        return stored.precision() >= DOUBLE_DIGITS
                && error.compareTo(BigDecimal.ONE.movePointLeft(scale + NOISE_PLACES)) < 0;
    }

    /** The usual case, which spares printing the double and reading that back. */
    private boolean isOnScale(double real) {
        double factor = Math.pow(10, scale);
        double unscaled = Math.rint(real * factor);
        return scale <= DOUBLE_DIGITS && Math.abs(unscaled) < 1e15 && unscaled / factor == real;
    }

    /** The nearest double, which is {@link Inexact} if it reads as another number. */
    public static @Nullable Object toDouble(BigDecimal number) {
        double real = number.doubleValue();
        if (!Double.isFinite(real)) {
            return null;
        }
        boolean isExact =
                number.precision() <= DOUBLE_DIGITS || BigDecimal.valueOf(real).compareTo(number) == 0;
        return isExact ? real : new Inexact(real);
    }

    /** A finite number, or text that spells one. */
    static @Nullable BigDecimal number(Value value) {
        if (value instanceof Value.Int integer) {
            return BigDecimal.valueOf(integer.value());
        }
        if (value instanceof Value.Real real) {
            return Double.isFinite(real.value()) ? BigDecimal.valueOf(real.value()) : null;
        }
        return value instanceof Value.Text text && NUMBER.matcher(text.value()).matches()
                ? new BigDecimal(text.value())
                : null;
    }

    @Override
    public String toString() {
        return "decimal(" + (precision == ANY_PRECISION ? "*" : precision) + "," + scale + ")";
    }
}
