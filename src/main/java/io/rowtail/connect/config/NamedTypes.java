package io.rowtail.connect.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import io.rowtail.RowtailException;
import io.rowtail.format.Value;
import io.rowtail.mapping.PlainType;
import io.rowtail.selection.Rule;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/** The types that {@code column.types} can name. They convert across storage classes, but never round. */
final class NamedTypes {
    static final String CHOICES = "int64, float64, string, bytes, boolean, json, decimal(PRECISION,SCALE), date, "
            + "timestamp, micro_timestamp and zoned_timestamp";

    private static final Pattern DECIMAL = Pattern.compile("decimal\\(([1-9]\\d{0,2}),(\\d{1,3})\\)");
    private static final Pattern TIMESTAMP =
            Pattern.compile("(micro_|zoned_|)timestamp(?:\\((seconds|millis|micros)\\))?");
    // Bounded, because BigDecimal takes quadratic time over digits and expands exponents.
    private static final Pattern NUMBER = Pattern.compile("[-+]?\\d{1,999}(\\.\\d{1,999})?([eE][-+]?\\d{1,3})?");
    private static final ObjectReader JSON =
            new ObjectMapper().reader().with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    private NamedTypes() {}

    static List<Rule<FieldType>> parseRules(String text) {
        return Rule.parseAll(text, "table.column:type", NamedTypes::parse);
    }

    static FieldType parse(String text) {
        String name = text.replaceAll("\\s", "").toLowerCase(Locale.ROOT);
        Matcher match = DECIMAL.matcher(name);
        if (match.matches()) {
            return decimal(Integer.parseInt(match.group(1)), Integer.parseInt(match.group(2)));
        }
        if (match.usePattern(TIMESTAMP).matches()) {
            return timestamp(match.group(1), match.group(2));
        }
        return switch (name) {
            case "int64" -> new FieldType(SchemaBuilder::int64, NamedTypes::int64);
            case "float64" -> new FieldType(SchemaBuilder::float64, NamedTypes::float64);
            case "string" -> new FieldType(SchemaBuilder::string, NamedTypes::string);
            case "bytes" -> new FieldType(SchemaBuilder::bytes, NamedTypes::bytes);
            case "boolean" -> new FieldType(SchemaBuilder::bool, NamedTypes::bool);
            case "json" -> new FieldType(() -> debezium(SchemaBuilder.string(), "data.Json"), NamedTypes::json);
            case "date" -> new FieldType(() -> debezium(SchemaBuilder.int32(), "time.Date"), Times::epochDay);
            default -> throw new RowtailException("'%s' is not a type. The types are %s.".formatted(text, CHOICES));
        };
    }

    private static SchemaBuilder debezium(SchemaBuilder builder, String name) {
        return builder.name("io.debezium." + name).version(1);
    }

    private static FieldType timestamp(String kind, @Nullable String storedUnit) {
        boolean micros = kind.equals("micro_");
        ChronoUnit unit = micros ? ChronoUnit.MICROS : ChronoUnit.MILLIS;
        ChronoUnit stored = storedUnit == null ? unit : ChronoUnit.valueOf(storedUnit.toUpperCase(Locale.ROOT));
        if (kind.equals("zoned_")) {
            return new FieldType(
                    () -> debezium(SchemaBuilder.string(), "time.ZonedTimestamp"), value -> Times.iso(value, stored));
        }
        return new FieldType(
                () -> debezium(SchemaBuilder.int64(), micros ? "time.MicroTimestamp" : "time.Timestamp"),
                value -> Times.sinceEpoch(value, stored, unit));
    }

    private static FieldType decimal(int precision, int scale) {
        if (scale > precision) {
            throw new RowtailException(
                    "The scale of decimal(%d,%d) exceeds its precision.".formatted(precision, scale));
        }
        return new FieldType(
                () -> Decimal.builder(scale).parameter("connect.decimal.precision", Integer.toString(precision)),
                value -> scaled(value, precision, scale));
    }

    private static @Nullable BigDecimal scaled(Value value, int precision, int scale) {
        BigDecimal number = number(value);
        if (number == null) {
            return null;
        }
        BigDecimal scaled = number.setScale(scale, RoundingMode.DOWN);
        return scaled.compareTo(number) == 0 && scaled.precision() <= precision ? scaled : null;
    }

    private static @Nullable Long int64(Value value) {
        if (value instanceof Value.Real real) {
            // Not by way of its text, which leaves out the last digits of a large one.
            double whole = real.value();
            return whole == Math.rint(whole) && whole >= -0x1p63 && whole < 0x1p63 ? (Long) (long) whole : null;
        }
        BigDecimal number = scaled(value, 19, 0);
        return number != null && number.toBigInteger().bitLength() < Long.SIZE ? number.longValue() : null;
    }

    private static @Nullable Object float64(Value value) {
        BigDecimal number = value instanceof Value.Text ? number(value) : null;
        if (number == null) {
            return PlainType.FLOAT64.fit(value);
        }
        double real = number.doubleValue();
        return Double.isFinite(real) && BigDecimal.valueOf(real).compareTo(number) == 0 ? real : null;
    }

    private static @Nullable BigDecimal number(Value value) {
        String text = string(value);
        return text != null && NUMBER.matcher(text).matches() ? new BigDecimal(text) : null;
    }

    private static @Nullable String string(Value value) {
        Object plain = PlainType.unwrap(value);
        return plain instanceof byte[] ? null : plain.toString();
    }

    private static @Nullable Object bytes(Value value) {
        return value instanceof Value.Text text ? text.value().getBytes(UTF_8) : PlainType.BYTES.fit(value);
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

    /** A column declared JSON has NUMERIC affinity, so SQLite stores the document {@code 5} as a number. */
    private static @Nullable String json(Value value) {
        String text = string(value);
        try {
            return text == null || JSON.readTree(text).isMissingNode() ? null : text;
        } catch (JsonProcessingException notJson) {
            return null;
        }
    }
}
