package io.rowtail.mapping;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.format.Value;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The types without parameters. They convert across storage classes, and never round. */
public enum PlainType implements ColumnType {
    INT32("int32"),
    INT64("int64"),
    FLOAT64("float64"),
    /** A decimal of unknown scale, which SQLite has stored as a double. */
    DECIMAL("decimal"),
    STRING("string"),
    BYTES("bytes"),
    BOOLEAN("boolean"),
    JSON("json"),
    UUID("uuid"),
    /** With the first three groups of a blob little-endian, as .NET's {@code Guid.ToByteArray} writes them. */
    UUID_LITTLE_ENDIAN("uuid(le)"),
    /** Takes no blob, since nobody has said in which order its bytes are. */
    UUID_TEXT("uuid(text)");

    /** Past this, some integers have no double. */
    private static final long MAX_EXACT_DOUBLE = 1L << 53;

    private final String spelling;

    PlainType(String spelling) {
        this.spelling = spelling;
    }

    static Optional<PlainType> parse(String name) {
        return Arrays.stream(values())
                .filter(type -> type.spelling.equals(name))
                .findFirst();
    }

    /** Whether the value can only travel as bytes. */
    public static boolean isBinary(Value value) {
        return value instanceof Value.Blob || value instanceof Value.InvalidText;
    }

    /** The Java object in which a value that is not NULL travels unharmed. */
    public static Object unwrap(Value value) {
        if (value instanceof Value.Int integer) {
            return integer.value();
        }
        if (value instanceof Value.Real real) {
            // JsonConverter reads an infinite FLOAT64 back as 0.0.
            return Double.isFinite(real.value()) ? real.value() : Double.toString(real.value());
        }
        if (value instanceof Value.Text text) {
            return text.value();
        }
        return value instanceof Value.Blob blob ? blob.bytes() : ((Value.InvalidText) value).bytes();
    }

    @Override
    public @Nullable Object fit(Value value) {
        return switch (this) {
            case INT32 -> int32(int64(value));
            case INT64 -> int64(value);
            case FLOAT64, DECIMAL -> float64(value);
            case STRING -> isBinary(value) ? null : unwrap(value).toString();
            case BYTES ->
                isBinary(value) ? unwrap(value) : unwrap(value).toString().getBytes(UTF_8);
            case BOOLEAN -> bool(value);
            case JSON -> JsonText.of(value);
            case UUID, UUID_LITTLE_ENDIAN ->
                value instanceof Value.Blob blob
                        ? UuidText.of(blob.bytes(), this == UUID_LITTLE_ENDIAN)
                        : UUID_TEXT.fit(value);
            case UUID_TEXT -> value instanceof Value.Text text ? UuidText.of(text.value()) : null;
        };
    }

    @Override
    public boolean holds(Value value) {
        return switch (this) {
            case INT64 -> value instanceof Value.Int;
            case FLOAT64, DECIMAL ->
                value instanceof Value.Real real
                        ? Double.isFinite(real.value())
                        : value instanceof Value.Int integer && hasDouble(integer.value());
            case STRING -> !isBinary(value);
            case BYTES -> true;
            default -> fitsExactly(value);
        };
    }

    @Override
    public String toString() {
        return spelling;
    }

    private static @Nullable Integer int32(@Nullable Long number) {
        return number != null && number == number.intValue() ? (Integer) number.intValue() : null;
    }

    private static @Nullable Long int64(Value value) {
        if (value instanceof Value.Int integer) {
            return integer.value();
        }
        if (value instanceof Value.Real real) {
            // Not by way of its text, which leaves out the last digits of a large one.
            double whole = real.value();
            return whole == Math.rint(whole) && whole >= -0x1p63 && whole < 0x1p63 ? (Long) (long) whole : null;
        }
        BigDecimal number = DecimalType.number(value);
        return number != null
                        && number.toBigInteger().bitLength() < Long.SIZE
                        && BigDecimal.valueOf(number.longValue()).compareTo(number) == 0
                ? (Long) number.longValue()
                : null;
    }

    private static @Nullable Double float64(Value value) {
        if (value instanceof Value.Real real) {
            return Double.isFinite(real.value()) ? (Double) real.value() : null;
        }
        if (value instanceof Value.Int integer) {
            return hasDouble(integer.value()) ? (Double) (double) integer.value() : null;
        }
        BigDecimal number = DecimalType.number(value);
        double real = number == null ? Double.NaN : number.doubleValue();
        return Double.isFinite(real) && BigDecimal.valueOf(real).compareTo(number) == 0 ? (Double) real : null;
    }

    private static boolean hasDouble(long whole) {
        return whole >= -MAX_EXACT_DOUBLE && whole <= MAX_EXACT_DOUBLE;
    }

    private static @Nullable Boolean bool(Value value) {
        if (value instanceof Value.Int integer) {
            return (integer.value() == 0 || integer.value() == 1) ? (Boolean) (integer.value() == 1) : null;
        }
        return switch (value instanceof Value.Text text ? text.value().toLowerCase(Locale.ROOT) : "") {
            case "t", "true", "1" -> true;
            case "f", "false", "0" -> false;
            default -> null;
        };
    }
}
