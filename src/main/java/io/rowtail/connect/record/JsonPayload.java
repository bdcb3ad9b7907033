package io.rowtail.connect.record;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.List;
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

/**
 * Streams values as the JSON that Kafka's JsonConverter would make of them. All that depends on the schema alone is
 * worked out once, into a {@link Writer}. For one thread, and so are its writers.
 */
public final class JsonPayload {
    private static final JsonFactory JSON =
            new JsonFactoryBuilder().rootValueSeparator((String) null).build();
    private static final Writer REFUSING = (out, value) -> {
        throw refusal();
    };

    /** Writes the values of one schema, or throws. */
    public interface Writer {
        void write(JsonGenerator out, Object value) throws IOException;
    }

    /** A place for a value, which may be null: a struct's field, or an array's item. */
    private record Member(Writer writer, Schema schema) {}

    private final DecimalFormat decimals;
    private final boolean replacesNull;
    private final ByteArrayBuilder bytes = new ByteArrayBuilder();
    private @Nullable JsonGenerator generator;
    private @Nullable Writer source;

    public JsonPayload(DecimalFormat decimals, boolean replacesNull) {
        this.decimals = decimals;
        this.replacesNull = replacesNull;
    }

    /** Null if the value does not fit its schema, or holds a map or a byte buffer, which Rowtail's records do not. */
    public byte @Nullable [] write(Writer writer, Object value) {
        // One that has failed is left in the middle of a value.
        JsonGenerator out = generator;
        generator = null;
        try {
            out = out == null ? JSON.createGenerator(bytes) : out;
            writer.write(out, value);
            out.flush();
            generator = out;
            return bytes.toByteArray();
        } catch (IOException | ClassCastException | DataException misfit) {
            return null;
        } finally {
            bytes.reset();
        }
    }

    public Writer writer(Schema schema) {
        return switch (String.valueOf(schema.name())) {
            case Decimal.LOGICAL_NAME ->
                switch (decimals) {
                    case NUMERIC -> (out, value) -> out.writeNumber((BigDecimal) value);
                    case BASE64 -> (out, value) -> out.writeBinary(Decimal.fromLogical(schema, (BigDecimal) value));
                };
            case Date.LOGICAL_NAME -> (out, value) -> out.writeNumber(Date.fromLogical(schema, (java.util.Date) value));
            case Time.LOGICAL_NAME -> (out, value) -> out.writeNumber(Time.fromLogical(schema, (java.util.Date) value));
            case Timestamp.LOGICAL_NAME ->
                (out, value) -> out.writeNumber(Timestamp.fromLogical(schema, (java.util.Date) value));
            default -> plain(schema);
        };
    }

    private Writer plain(Schema schema) {
        return switch (schema.type()) {
            case INT8 -> (out, value) -> out.writeNumber((Byte) value);
            case INT16 -> (out, value) -> out.writeNumber((Short) value);
            case INT32 -> (out, value) -> out.writeNumber((Integer) value);
            case INT64 -> (out, value) -> out.writeNumber((Long) value);
            case FLOAT32 -> (out, value) -> out.writeNumber((Float) value);
            case FLOAT64 -> (out, value) -> out.writeNumber((Double) value);
            case BOOLEAN -> (out, value) -> out.writeBoolean((Boolean) value);
            case STRING -> (out, value) -> out.writeString((String) value);
            case BYTES -> (out, value) -> out.writeBinary((byte[]) value);
            case ARRAY -> schema.valueSchema() == null ? REFUSING : array(member(schema.valueSchema()));
            case STRUCT -> schema.equals(Metadata.SOURCE) ? source() : new StructWriter(schema);
            case MAP -> REFUSING;
        };
    }

    private Member member(Schema schema) {
        return new Member(writer(schema), schema);
    }

    private void write(JsonGenerator out, Member member, @Nullable Object given) throws IOException {
        Object value = given == null && replacesNull ? member.schema.defaultValue() : given;
        if (value != null) {
            member.writer.write(out, value);
        } else if (member.schema.isOptional()) {
            out.writeNull();
        } else {
            throw refusal();
        }
    }

    private Writer array(Member item) {
        return (out, values) -> {
            out.writeStartArray();
            for (Object value : (Collection<?>) values) {
                write(out, item, value);
            }
            out.writeEndArray();
        };
    }

    private Writer source() {
        if (source == null) {
            source = new SourceWriter();
        }
        return source;
    }

    private static DataException refusal() {
        return new DataException("This is left to Kafka's converter.");
    }

    private final class StructWriter implements Writer {
        private final Schema schema;
        /** Null for a name with a surrogate, which Jackson escapes only in a plain string. */
        private final @Nullable SerializedString[] names;

        private final Member[] members;

        StructWriter(Schema schema) {
            this.schema = schema;
            names = schema.fields().stream()
                    .map(Field::name)
                    .map(name -> name.chars().anyMatch(c -> Character.isSurrogate((char) c))
                            ? null
                            : new SerializedString(name))
                    .toArray(SerializedString[]::new);
            members = schema.fields().stream()
                    .map(field -> member(field.schema()))
                    .toArray(Member[]::new);
        }

        @Override
        public void write(JsonGenerator out, Object value) throws IOException {
            Struct struct = (Struct) value;
            List<Field> fields = schema.fields();
            if (!struct.schema().equals(schema) || fields.size() != members.length) {
                throw refusal();
            }
            out.writeStartObject();
            for (int i = 0; i < members.length; i++) {
                Field field = fields.get(i);
                if (names[i] == null) {
                    out.writeFieldName(field.name());
                } else {
                    out.writeFieldName(names[i]);
                }
                // Only the first of these goes by the field's index, without looking its name up.
                JsonPayload.this.write(
                        out, members[i], replacesNull ? struct.get(field) : struct.getWithoutDefault(field.name()));
            }
            out.writeEndObject();
        }
    }

    /**
     * The records of a transaction and table have the very same immutable values in their {@code source}, unless a
     * transform has replaced one. So the latest values are kept with their bytes.
     */
    private final class SourceWriter implements Writer {
        private final JsonPayload apart = new JsonPayload(decimals, replacesNull);
        private final Writer writer = apart.new StructWriter(Metadata.SOURCE);
        private final Field[] fields = Metadata.SOURCE.fields().toArray(Field[]::new);
        private final @Nullable Object[] values = new Object[fields.length];
        private byte @Nullable [] json;

        @Override
        public void write(JsonGenerator out, Object value) throws IOException {
            Struct struct = (Struct) value;
            if (!struct.schema().equals(Metadata.SOURCE)) {
                throw refusal();
            }
            for (int i = 0; i < fields.length; i++) {
                Object current = struct.get(fields[i]);
                if (current != values[i]) {
                    values[i] = current;
                    json = null;
                }
            }
            json = json == null ? apart.write(writer, struct) : json;
            if (json == null) {
                throw refusal();
            }
            // A generator takes raw text, but no raw bytes.
            out.writeRawValue("");
            out.flush();
            bytes.write(json);
        }
    }
}
