package io.rowtail.mapping;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import io.rowtail.format.Value;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The JSON document that a value holds. */
public final class JsonText {
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .build();

    private JsonText() {}

    /** Null if it holds none. Like SQLite, this takes a blob for JSONB if it can, and otherwise for text. */
    static @Nullable String of(Value value) {
        if (value instanceof Value.Blob blob) {
            String decoded = valid(Jsonb.toText(blob.bytes()));
            return decoded != null ? decoded : of(Value.text(blob.bytes(), 0, blob.bytes().length, UTF_8));
        }
        // A column declared JSON has NUMERIC affinity, so SQLite stores the document 5 as a number.
        return valid((String) PlainType.STRING.fit(value));
    }

    /** At most how many bytes some text takes inside a JSON string. */
    public static long escapedBytes(String text) {
        long bytes = 0;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '"' || c == '\\' || c == '\n' || c == '\r' || c == '\t') {
                bytes += 2;
            } else if (c < ' ' || Character.isSurrogate(c)) {
                bytes += 6;
            } else {
                bytes += c < 0x80 ? 1 : c < 0x800 ? 2 : 3;
            }
        }
        return bytes;
    }

    private static @Nullable String valid(@Nullable String text) {
        if (text == null || text.isEmpty()) {
            return null;
        }
        try (JsonParser parser = JSON.createParser(text)) {
            return parser.nextToken() != null && parser.skipChildren().nextToken() == null ? text : null;
        } catch (IOException notJson) {
            return null;
        }
    }
}
