package io.rowtail.mapping;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.rowtail.format.Value;
import java.math.BigInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Prints SQLite's binary JSON ("The SQLite JSONB Format"). An element is a header and a payload. The low four bits of
 * the first byte are the type. The high four are the payload's size up to 11, and 12 to 15 say that the size follows in
 * 1, 2, 4 or 8 bytes, big-endian. Numbers and strings are their text, and an array or object is its elements.
 *
 * <p>It checks the structure. Whether the numbers and escapes are well formed is left to a JSON parser.
 */
final class Jsonb {
    private enum Element {
        NULL,
        TRUE,
        FALSE,
        INT,
        INT5,
        FLOAT,
        FLOAT5,
        TEXT,
        TEXTJ,
        TEXT5,
        TEXTRAW,
        ARRAY,
        OBJECT
    }

    private static final Element[] ELEMENTS = Element.values();
    private static final int MAX_INLINE_SIZE = 11;
    /** SQLite's own limit. */
    private static final int MAX_DEPTH = 1000;

    private static final Pattern HEX = Pattern.compile("(-?)\\+?0[xX](\\p{XDigit}{1,256})");
    private static final Pattern JSON5_ESCAPE = Pattern.compile("(?s)\\\\(\r\n|.)|[\"\\x00-\\x1f]");

    private final byte[] bytes;
    private final StringBuilder out = new StringBuilder();
    private int at;

    private Jsonb(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Null unless the bytes are one whole element. */
    static @Nullable String toText(byte[] bytes) {
        Jsonb in = new Jsonb(bytes);
        return bytes.length > 0 && in.element(bytes.length, 0) && in.at == bytes.length ? in.out.toString() : null;
    }

    private boolean element(int limit, int depth) {
        int type = bytes[at] & 0x0f;
        long size = (bytes[at++] & 0xf0) >> 4;
        if (size > MAX_INLINE_SIZE) {
            int sizeBytes = 1 << (size - MAX_INLINE_SIZE - 1);
            if (sizeBytes > limit - at) {
                return false;
            }
            for (size = 0; sizeBytes > 0; sizeBytes--) {
                size = size << 8 | (bytes[at++] & 0xff);
            }
        }
        if (type >= ELEMENTS.length || size < 0 || size > limit - at || depth > MAX_DEPTH) {
            return false;
        }
        Element element = ELEMENTS[type];
        int end = at + (int) size;
        if (element == Element.ARRAY || element == Element.OBJECT) {
            return children(element == Element.OBJECT, end, depth);
        }
        String scalar = Value.text(bytes, at, end - at, UTF_8) instanceof Value.Text payload
                ? scalar(element, payload.value())
                : null;
        at = end;
        out.append(scalar);
        return scalar != null;
    }

    private boolean children(boolean object, int end, int depth) {
        out.append(object ? '{' : '[');
        for (int i = 0; at < end; i++) {
            out.append(i == 0 ? "" : object && i % 2 == 1 ? ":" : ",");
            if (!element(end, depth + 1)) {
                return false;
            }
        }
        out.append(object ? '}' : ']');
        return true;
    }

    private static @Nullable String scalar(Element element, String payload) {
        return switch (element) {
            case NULL -> payload.isEmpty() ? "null" : null;
            case TRUE -> payload.isEmpty() ? "true" : null;
            case FALSE -> payload.isEmpty() ? "false" : null;
            case INT -> number(payload, "-0123456789");
            case FLOAT -> number(payload, "-+.eE0123456789");
            case INT5 -> {
                Matcher hex = HEX.matcher(payload);
                yield hex.matches() ? hex.group(1) + new BigInteger(hex.group(2), 16) : null;
            }
            case FLOAT5 ->
                scalar(Element.FLOAT, payload.replaceFirst("(?<!\\d)\\.", "0.").replaceFirst("\\.(?!\\d)", ".0"));
            case TEXT, TEXTRAW -> '"' + escape(payload) + '"';
            case TEXTJ -> '"' + payload + '"';
            case TEXT5 -> '"' + JSON5_ESCAPE.matcher(payload).replaceAll(match -> fromJson5(match.group())) + '"';
            case ARRAY, OBJECT -> null;
        };
    }

    private static @Nullable String number(String payload, String alphabet) {
        return !payload.isEmpty() && payload.chars().allMatch(c -> alphabet.indexOf(c) >= 0) ? payload : null;
    }

    private static String fromJson5(String found) {
        return Matcher.quoteReplacement(
                switch (found) {
                    case "\\x" -> "\\u00";
                    case "\\'" -> "'";
                    case "\\v" -> "\\u000b";
                    case "\\0" -> "\\u0000";
                    case "\\\n", "\\\r", "\\\r\n", "\\\u2028", "\\\u2029" -> "";
                    default -> found.length() == 1 ? escape(found) : found;
                });
    }

    private static String escape(String text) {
        return new String(JsonStringEncoder.getInstance().quoteAsString(text));
    }
}
