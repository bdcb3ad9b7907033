package io.rowtail.connect.verify;

import com.dynatrace.hash4j.hashing.HashSink;
import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.rowtail.format.Value;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import org.jspecify.annotations.Nullable;

/**
 * The one form that a value has on both sides, whichever type carried it: null, a number, a String, a byte[], a
 * LocalDate, a LocalTime, or a LocalDateTime in UTC. A number is a Long if it can be, else a Double if that prints the
 * same digits, and else a BigDecimal.
 */
final class Cells {
    private static final int DOUBLE_DIGITS = 15;
    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS, DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
            .build();

    private Cells() {}

    static Object number(double value) {
        return value == Math.rint(value) && Math.abs(value) < 0x1p63 ? (Object) (long) value : (Object) value;
    }

    static Object number(BigDecimal value) {
        if (value.precision() <= DOUBLE_DIGITS && value.scale() >= 0 && value.scale() <= DOUBLE_DIGITS) {
            return number(value.doubleValue());
        }
        BigDecimal plain = value.stripTrailingZeros();
        if (plain.scale() <= 0 && plain.scale() > -19 && plain.toBigInteger().bitLength() < Long.SIZE) {
            return plain.longValue();
        }
        double near = plain.doubleValue();
        return Double.isFinite(near) && BigDecimal.valueOf(near).compareTo(plain) == 0 ? (Object) near : plain;
    }

    /** Text that is no number stays as it is. */
    static Object number(String text) {
        try {
            return number(new BigDecimal(text));
        } catch (NumberFormatException e) {
            return text;
        }
    }

    /** Without what a jsonb column forgets: blanks, escapes, the order of members and the spelling of numbers. */
    static String json(String text) {
        try {
            return JSON.writeValueAsString(JSON.readValue(text, JsonNode.class));
        } catch (JacksonException e) {
            return text;
        }
    }

    static void hash(@Nullable Object cell, HashSink out) {
        if (cell == null) {
            out.putByte((byte) 0);
        } else if (cell instanceof Long whole) {
            out.putByte((byte) 1).putLong(whole);
        } else if (cell instanceof String text) {
            out.putByte((byte) 2).putString(text);
        } else if (cell instanceof Double real) {
            out.putByte((byte) 3).putLong(Double.doubleToLongBits(real));
        } else if (cell instanceof byte[] bytes) {
            out.putByte((byte) 4).putByteArray(bytes);
        } else if (cell instanceof LocalDateTime time) {
            out.putByte((byte) 5)
                    .putLong(time.toEpochSecond(ZoneOffset.UTC))
                    .putInt(time.get(ChronoField.NANO_OF_SECOND));
        } else {
            out.putByte((byte) 6).putString(cell.toString());
        }
    }

    /** As SQLite would store it; a time is text. */
    static Value value(@Nullable Object cell) {
        if (cell == null) {
            return Value.NULL;
        } else if (cell instanceof Long whole) {
            return new Value.Int(whole);
        } else if (cell instanceof Double real && !real.isNaN()) {
            return new Value.Real(real);
        } else if (cell instanceof byte[] bytes) {
            return new Value.Blob(bytes);
        } else if (cell instanceof LocalDateTime time) {
            return new Value.Text(DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time));
        } else if (cell instanceof LocalTime time) {
            return new Value.Text(DateTimeFormatter.ISO_LOCAL_TIME.format(time));
        }
        return new Value.Text(cell.toString());
    }
}
