package io.rowtail.connect.record;

import io.rowtail.mapping.JsonText;
import java.math.BigDecimal;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Bounds what a record takes once JsonConverter, the wordiest common converter, has written it. The task has to
 * refuse a large record itself: the producer's error names no column, and errors.tolerance=all would skip the row.
 */
final class RecordSize {
    /** How many times {@link #rough} the JSON can be: a control character takes a six-byte escape. */
    static final int MAX_EXPANSION = 6;

    private static final long NUMBER_BYTES = 24;
    private static final long SOURCE_BYTES = 400;
    /** The punctuation and keywords with which JSON declares one field and introduces its value. */
    private static final int FIELD_BYTES = 100;

    private RecordSize() {}

    static long overhead(Schema schema) {
        long bytes = FIELD_BYTES + json(schema.name());
        if (schema.parameters() != null) {
            for (Map.Entry<String, String> parameter : schema.parameters().entrySet()) {
                bytes += json(parameter.getKey()) + json(parameter.getValue());
            }
        }
        if (schema.type() == Schema.Type.STRUCT) {
            for (Field field : schema.fields()) {
                bytes += 2 * json(field.name()) + overhead(field.schema());
            }
        }
        return bytes;
    }

    /** A record's key, value and headers, by {@link #rough} or {@link #json}. */
    static long sum(SourceRecord record, ToLongFunction<@Nullable Object> size) {
        long bytes = size.applyAsLong(record.key()) + size.applyAsLong(record.value());
        for (Header header : record.headers()) {
            bytes += size.applyAsLong(header.key()) + size.applyAsLong(header.value());
        }
        return bytes;
    }

    /** About what a value takes on the heap, found without reading its text. */
    @SuppressWarnings("ReferenceEquality") // Only a shortcut.
    static long rough(@Nullable Object value) {
        if (value instanceof Struct struct) {
            if (struct.schema() == Metadata.SOURCE) {
                return SOURCE_BYTES;
            }
            long bytes = 0;
            for (Field field : struct.schema().fields()) {
                bytes += rough(struct.get(field));
            }
            return bytes;
        }
        if (value instanceof String text) {
            return NUMBER_BYTES + text.length();
        }
        if (value instanceof BigDecimal decimal) {
            return NUMBER_BYTES + decimal.precision();
        }
        return value instanceof byte[] bytes ? NUMBER_BYTES + bytes.length : NUMBER_BYTES;
    }

    static long json(@Nullable Object value) {
        if (value instanceof Struct struct) {
            return struct.schema().fields().stream()
                    .mapToLong(field -> json(struct.get(field)))
                    .sum();
        }
        if (value instanceof String text) {
            return 4 + JsonText.escapedBytes(text);
        }
        return value instanceof byte[] bytes ? 6 + bytes.length * 4L / 3 : rough(value);
    }
}
