package io.rowtail.format;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.util.OptionalLong;

/**
 * A stored value as JSON, with its storage class. A REAL always has a point or an exponent, and an infinite one is {@code
 * 9e999}, as SQLite writes it. Bytes are {@code {"$base64": ...}}, or {@code {"$text64": ...}} for invalid text.
 */
public final class ValueJson {
    private static final String BLOB = "$base64";
    private static final String INVALID_TEXT = "$text64";

    private ValueJson() {}

    public static void write(Value value, JsonGenerator out) throws IOException {
        if (value instanceof Value.Int integer) {
            out.writeNumber(integer.value());
        } else if (value instanceof Value.Text text) {
            out.writeString(text.value());
        } else if (value instanceof Value.Real real) {
            if (Double.isInfinite(real.value())) {
                out.writeNumber(real.value() > 0 ? "9e999" : "-9e999");
            } else {
                out.writeNumber(real.value());
            }
        } else if (value instanceof Value.Blob blob) {
            writeBytes(BLOB, blob.bytes(), out);
        } else if (value instanceof Value.InvalidText text) {
            writeBytes(INVALID_TEXT, text.bytes(), out);
        } else {
            out.writeNull();
        }
    }

    public static void writeRowid(OptionalLong rowid, JsonGenerator out) throws IOException {
        if (rowid.isPresent()) {
            out.writeNumber(rowid.getAsLong());
        } else {
            out.writeNull();
        }
    }

    private static void writeBytes(String kind, byte[] bytes, JsonGenerator out) throws IOException {
        out.writeStartObject();
        out.writeBinaryField(kind, bytes);
        out.writeEndObject();
    }

    /** Reads the value at the next token. */
    public static Value read(JsonParser in) throws IOException {
        in.nextToken();
        return readCurrent(in);
    }

    public static Value readCurrent(JsonParser in) throws IOException {
        return switch (in.currentToken()) {
            case VALUE_NUMBER_INT -> new Value.Int(in.getLongValue());
            case VALUE_STRING -> new Value.Text(in.getText());
            case VALUE_NUMBER_FLOAT -> new Value.Real(in.getDoubleValue());
            case VALUE_NULL -> Value.NULL;
            case START_OBJECT -> {
                String kind = in.nextFieldName();
                if (!BLOB.equals(kind) && !INVALID_TEXT.equals(kind)) {
                    throw new JsonParseException(in, "An object in the place of a value must hold bytes.");
                }
                in.nextToken();
                byte[] bytes = in.getBinaryValue();
                in.nextToken();
                yield BLOB.equals(kind) ? new Value.Blob(bytes) : new Value.InvalidText(bytes);
            }
            default -> throw new JsonParseException(in, "A row has fewer values than its table has columns.");
        };
    }
}
