package io.rowtail.agent.protocol;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import java.io.IOException;

/**
 * A stored value as JSON, with its storage class. A REAL always has a point or an exponent, and an infinite one is {@code
 * 9e999}, as SQLite writes it. Bytes are {@code {"$base64": ...}}, or {@code {"$text64": ...}} for invalid text.
 */
final class ValueJson {
    private static final String BLOB = "$base64";
    private static final String INVALID_TEXT = "$text64";

    private ValueJson() {}

    static void write(Value value, JsonGenerator out) throws IOException {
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

    static void writeRowid(Row row, JsonGenerator out) throws IOException {
        if (row.rowid().isPresent()) {
            out.writeNumber(row.rowid().getAsLong());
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
    static Value read(JsonParser in) throws IOException {
        return switch (in.nextToken()) {
            case VALUE_NUMBER_INT -> new Value.Int(in.getLongValue());
            case VALUE_STRING -> new Value.Text(in.getText());
            case VALUE_NUMBER_FLOAT -> new Value.Real(in.getDoubleValue());
            case VALUE_NULL -> Value.NULL;
            case START_OBJECT -> {
                boolean isBlob = BLOB.equals(in.nextFieldName());
                in.nextToken();
                byte[] bytes = in.getBinaryValue();
                in.nextToken();
                yield isBlob ? new Value.Blob(bytes) : new Value.InvalidText(bytes);
            }
            default -> throw new JsonParseException(in, "A row has fewer values than its table has columns.");
        };
    }
}
