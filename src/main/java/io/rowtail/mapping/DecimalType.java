package io.rowtail.mapping;

import io.rowtail.RowtailException;
import io.rowtail.format.Value;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gives a {@link BigDecimal}, rounded to the scale as other databases do it: halves away from zero. */
public record DecimalType(int precision, int scale) implements ColumnType {
    private static final Pattern NAME = Pattern.compile("decimal\\(([1-9]\\d{0,2}),(\\d{1,3})\\)");
    // Bounded, because BigDecimal takes quadratic time over digits and expands exponents.
    private static final Pattern NUMBER = Pattern.compile("[-+]?\\d{1,999}(\\.\\d{1,999})?([eE][-+]?\\d{1,3})?");
    /** No two decimals of this many digits have the same double. */
    private static final int DOUBLE_DIGITS = 15;

    static Optional<DecimalType> parse(String name) {
        Matcher match = NAME.matcher(name);
        if (!match.matches()) {
            return Optional.empty();
        }
        DecimalType type = new DecimalType(Integer.parseInt(match.group(1)), Integer.parseInt(match.group(2)));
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

    /** The usual case, which spares printing the double and reading that back. */
    private boolean isOnScale(double real) {
        double factor = Math.pow(10, scale);
        double unscaled = Math.rint(real * factor);
        return scale <= DOUBLE_DIGITS && Math.abs(unscaled) < 1e15 && unscaled / factor == real;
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
        return "decimal(" + precision + "," + scale + ")";
    }
}
