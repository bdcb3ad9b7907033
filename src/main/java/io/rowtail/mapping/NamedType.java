package io.rowtail.mapping;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.format.Value;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The types without parameters that {@code column.types} can name. They convert across storage classes, exactly. */
public enum NamedType implements ColumnType {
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

    private final String spelling;

    NamedType(String spelling) {
        this.spelling = spelling;
    }

    static Optional<NamedType> parse(String name) {
        return Arrays.stream(values())
                .filter(type -> type.spelling.equals(name))
                .findFirst();
    }

    @Override
    public @Nullable Object fit(Value value) {
        return switch (this) {
            case INT32 -> int32(int64(value));
            case INT64 -> int64(value);
            case FLOAT64, DECIMAL -> float64(value);
            case STRING -> string(value);
            case BYTES -> value instanceof Value.Text text ? text.value().getBytes(UTF_8) : PlainType.BYTES.fit(value);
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

    private static @Nullable Object float64(Value value) {
        BigDecimal number = value instanceof Value.Text ? DecimalType.number(value) : null;
        if (number == null) {
            return PlainType.FLOAT64.fit(value);
        }
        double real = number.doubleValue();
        return Double.isFinite(real) && BigDecimal.valueOf(real).compareTo(number) == 0 ? real : null;
    }

    private static @Nullable String string(Value value) {
        Object plain = PlainType.unwrap(value);
        return plain instanceof byte[] ? null : plain.toString();
    }

    private static @Nullable Object bool(Value value) {
        if (!(value instanceof Value.Text text)) {
            return PlainType.BOOLEAN.fit(value);
        }
        return switch (text.value().toLowerCase(Locale.ROOT)) {
            case "t", "true", "1" -> true;
            case "f", "false", "0" -> false;
            default -> null;
        };
    }
}
