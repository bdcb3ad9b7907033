package io.rowtail.connect.record;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Collection;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.json.DecimalFormat;
import org.jspecify.annotations.Nullable;

/** Streams a value as the JSON that Kafka's JsonConverter would make of it. Thread-safe. */
public record JsonPayload(DecimalFormat decimals, boolean replacesNull) {
    private static final JsonFactory JSON = new JsonFactory();
    private static final int USUAL_BYTES = 512;

    /** Null if the value does not fit its schema, or holds a map or a byte buffer, which Rowtail's records do not. */
    public byte @Nullable [] write(Schema schema, Object value) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(USUAL_BYTES);
        try (JsonGenerator out = JSON.createGenerator(bytes)) {
            if (!write(out, schema, value)) {
                return null;
            }
        } catch (IOException | ClassCastException | DataException misfit) {
            return null;
        }
        return bytes.toByteArray();
    }

    private boolean write(JsonGenerator out, Schema schema, @Nullable Object given) throws IOException {
        Object value = given == null && replacesNull ? schema.defaultValue() : given;
        if (value == null) {
            out.writeNull();
            return schema.isOptional();
        }
        String name = schema.name();
        switch (name == null ? "" : name) {
            case Decimal.LOGICAL_NAME -> {
                switch (decimals) {
                    case NUMERIC -> out.writeNumber((BigDecimal) value);
                    case BASE64 -> out.writeBinary(Decimal.fromLogical(schema, (BigDecimal) value));
                }
            }
            case Date.LOGICAL_NAME -> out.writeNumber(Date.fromLogical(schema, (java.util.Date) value));
            case Time.LOGICAL_NAME -> out.writeNumber(Time.fromLogical(schema, (java.util.Date) value));
            case Timestamp.LOGICAL_NAME -> out.writeNumber(Timestamp.fromLogical(schema, (java.util.Date) value));
            default -> {
                return writePlain(out, schema, value);
            }
        }
        return true;
    }

    private boolean writePlain(JsonGenerator out, Schema schema, Object value) throws IOException {
        switch (schema.type()) {
            case INT8 -> out.writeNumber((Byte) value);
            case INT16 -> out.writeNumber((Short) value);
            case INT32 -> out.writeNumber((Integer) value);
            case INT64 -> out.writeNumber((Long) value);
            case FLOAT32 -> out.writeNumber((Float) value);
            case FLOAT64 -> out.writeNumber((Double) value);
            case BOOLEAN -> out.writeBoolean((Boolean) value);
            case STRING -> out.writeString((String) value);
            case BYTES -> out.writeBinary((byte[]) value);
            case ARRAY -> {
                return writeArray(out, schema.valueSchema(), (Collection<?>) value);
            }
            case STRUCT -> {
                return writeStruct(out, schema, (Struct) value);
            }
            case MAP -> {
                return false;
            }
        }
        return true;
    }

    private boolean writeArray(JsonGenerator out, @Nullable Schema items, Collection<?> values) throws IOException {
        out.writeStartArray();
        for (Object value : values) {
            if (items == null || !write(out, items, value)) {
                return false;
            }
        }
        out.writeEndArray();
        return true;
    }

    private boolean writeStruct(JsonGenerator out, Schema schema, Struct struct) throws IOException {
        if (!struct.schema().equals(schema)) {
            return false;
        }
        out.writeStartObject();
        for (Field field : schema.fields()) {
            out.writeFieldName(field.name());
            // Only the first of these goes by the field's index, without looking its name up.
            Object value = replacesNull ? struct.get(field) : struct.getWithoutDefault(field.name());
            if (!write(out, field.schema(), value)) {
                return false;
            }
        }
        out.writeEndObject();
        return true;
    }
}
