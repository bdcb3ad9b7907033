package io.rowtail.mapping;

import io.rowtail.format.Value;
import org.jspecify.annotations.Nullable;

/** The types that take values as they are stored. */
public enum PlainType implements ColumnType {
    INT64,
    FLOAT64,
    STRING,
    BYTES,
    BOOLEAN;

    /** Past this, some integers have no double. */
    private static final long MAX_EXACT_DOUBLE = 1L << 53;

    /** The type in which a value that is not NULL travels unharmed. */
    public static PlainType of(Value value) {
        if (value instanceof Value.Int) {
            return INT64;
        }
        if (value instanceof Value.Real real) {
            // JsonConverter reads an infinite FLOAT64 back as 0.0.
            return Double.isFinite(real.value()) ? FLOAT64 : STRING;
        }
        return value instanceof Value.Text ? STRING : BYTES;
    }

    /** The Java object that stands for a value, which is not NULL, in the type that {@link #of} gives. */
    public static Object unwrap(Value value) {
        if (value instanceof Value.Int integer) {
            return integer.value();
        }
        if (value instanceof Value.Real real) {
            return Double.isFinite(real.value()) ? real.value() : Double.toString(real.value());
        }
        if (value instanceof Value.Text text) {
            return text.value();
        }
        return value instanceof Value.Blob blob ? blob.bytes() : ((Value.InvalidText) value).bytes();
    }

    @Override
    public @Nullable Object fit(Value value) {
        if (value instanceof Value.Int integer) {
            long number = integer.value();
            if (this == FLOAT64 && number >= -MAX_EXACT_DOUBLE && number <= MAX_EXACT_DOUBLE) {
                return (double) number;
            }
            if (this == BOOLEAN && (number == 0 || number == 1)) {
                return number == 1;
            }
        }
        return of(value) == this ? unwrap(value) : null;
    }
}
