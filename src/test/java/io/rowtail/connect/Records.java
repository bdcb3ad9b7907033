package io.rowtail.connect;

import static java.util.stream.Collectors.joining;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/** Records as short lines of text, in which the form of each value shows its type. */
public final class Records {
    private Records() {}

    /** For example {@code app.t {id=1} u {id=1, n='a'} > {id=1, n='b'}}. */
    static List<String> summaries(List<SourceRecord> records) {
        return records.stream().map(Records::summary).toList();
    }

    /** The rows afterwards. */
    static List<String> rows(List<SourceRecord> records) {
        return records.stream().map(record -> show(after(record))).toList();
    }

    public static Struct value(SourceRecord record) {
        return (Struct) record.value();
    }

    static Struct after(SourceRecord record) {
        return value(record).getStruct("after");
    }

    /** As {@code name=value}. */
    static List<String> headers(SourceRecord record) {
        List<String> headers = new ArrayList<>();
        record.headers().forEach(header -> headers.add(header.key() + "=" + show(header.value())));
        return headers;
    }

    /** Each field's logical type, without its package, or else its plain one. */
    static String types(SourceRecord record) {
        return record.valueSchema().field("after").schema().fields().stream()
                .map(Field::schema)
                .map(schema -> schema.name() == null
                        ? schema.type().name()
                        : schema.name().replaceFirst(".*\\.", ""))
                .collect(joining(" "));
    }

    static Struct source(SourceRecord record) {
        return value(record).getStruct("source");
    }

    @SuppressWarnings("ByteBufferBackingArray") // Avro wraps a whole array.
    public static String show(Object value) {
        if (value instanceof Struct struct) {
            return struct.schema().fields().stream()
                    .map(field -> field.name() + "=" + show(struct.get(field)))
                    .collect(joining(", ", "{", "}"));
        }
        if (value instanceof List<?> list) {
            return list.stream().map(Records::show).collect(joining(", ", "[", "]"));
        }
        if (value instanceof ByteBuffer buffer) {
            return show(buffer.array());
        }
        if (value instanceof byte[] bytes) {
            return "x" + HexFormat.of().formatHex(bytes);
        }
        return value instanceof String ? "'" + value + "'" : String.valueOf(value);
    }

    private static String summary(SourceRecord record) {
        Struct value = value(record);
        String head = record.topic() + " " + show(record.key()) + " ";
        if (value == null) {
            return head + "tombstone";
        }
        if (value.schema().field("op") == null) {
            return value.schema().field("status") == null ? record.topic() : value.getString("status");
        }
        String before = value.get("before") == null ? "" : " " + show(value.get("before"));
        String after = value.get("after") == null ? "" : " " + show(value.get("after"));
        return head + value.get("op") + before + (before.isEmpty() || after.isEmpty() ? "" : " >") + after;
    }
}
