package io.rowtail.connect.verify;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.rowtail.format.Value;
import java.math.BigDecimal;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The one form that a value has on both sides, whichever type carried it: null, a number, a String, a byte[] or a {@link
 * Moment}. A number is a Long if it can be, else a Double if that prints the same digits, and else a BigDecimal.
 */
final class Cells {
    private static final int DOUBLE_DIGITS = 15;
    private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d{1,3})?");
    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS, DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
            .build();

    private Cells() {}

    static boolean isWhole(double value) {
        return value == Math.rint(value) && Math.abs(value) < 0x1p63;
    }

    static Object number(double value) {
        return isWhole(value) ? (Object) (long) value : (Object) value;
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

    /** Text stays as it is, unless a number could be printed so. A code such as 007 is no number. */
    static Object number(String text) {
        return NUMBER.matcher(text).matches() ? number(new BigDecimal(text)) : text;
    }

    /** Without what a jsonb column forgets: blanks, escapes, the order of members and the spelling of numbers. */
    static String json(String text) {
        try {
            return JSON.writeValueAsString(JSON.readValue(text, JsonNode.class));
        } catch (JacksonException e) {
            return text;
        }
    }

    /** As SQLite would store it; a time is text. */
    static Value value(@Nullable Object cell) {
        if (cell instanceof Long whole) {
            return new Value.Int(whole);
        } else if (cell instanceof Double real && !real.isNaN()) {
            return new Value.Real(real);
        } else if (cell instanceof byte[] bytes) {
            return new Value.Blob(bytes);
        }
        return cell instanceof Value value ? value : cell == null ? Value.NULL : new Value.Text(cell.toString());
    }
}
