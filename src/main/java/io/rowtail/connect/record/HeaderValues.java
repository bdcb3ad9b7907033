package io.rowtail.connect.record;

import com.fasterxml.jackson.databind.node.TextNode;
import io.rowtail.format.Value;
import io.rowtail.mapping.PlainType;
import org.apache.kafka.connect.data.ConnectSchema;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Values;
import org.apache.kafka.connect.errors.DataException;

/**
 * Headers that sinks can read. Connect's default header converter writes text, and guesses a schema as it reads that
 * back. It finds none for {@code {"a":"x","b":1}}, and Debezium's JDBC sink then fails. Such text goes as a JSON string.
 */
final class HeaderValues {
    private HeaderValues() {}

    static SchemaAndValue stored(Value value) {
        Object plain = PlainType.unwrap(value);
        if (plain instanceof byte[]) {
            return new SchemaAndValue(Schema.BYTES_SCHEMA, plain);
        }
        String text = plain.toString();
        String start = text.trim();
        boolean looksLikeJson = start.startsWith("null") || (!start.isEmpty() && "{[\"".indexOf(start.charAt(0)) >= 0);
        return looksLikeJson ? quoted(text) : new SchemaAndValue(Schema.STRING_SCHEMA, text);
    }

    static SchemaAndValue key(Struct key) {
        String text = Values.convertToString(key.schema(), key);
        SchemaAndValue guessed = Values.parseString(text);
        try {
            ConnectSchema.validateValue(guessed.schema(), guessed.value());
            return new SchemaAndValue(key.schema(), key);
        } catch (DataException mixedTypes) {
            return quoted(text);
        }
    }

    private static SchemaAndValue quoted(String text) {
        return new SchemaAndValue(Schema.STRING_SCHEMA, TextNode.valueOf(text).toString());
    }
}
