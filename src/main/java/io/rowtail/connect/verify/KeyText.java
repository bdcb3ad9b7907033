package io.rowtail.connect.verify;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import io.rowtail.format.Value;
import io.rowtail.format.ValueJson;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** A key's values as a JSON array, in which form keys are compared and kept. */
final class KeyText {
    private static final JsonFactory JSON = new JsonFactory();

    private KeyText() {}

    static byte[] of(List<Value> values) {
        if (values.size() == 1 && values.get(0) instanceof Value.Int only) {
            return ("[" + only.value() + "]").getBytes(StandardCharsets.UTF_8);
        }
        StringWriter text = new StringWriter();
        try (JsonGenerator out = JSON.createGenerator(text)) {
            out.writeStartArray();
            for (Value value : values) {
                ValueJson.write(value, out);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString().getBytes(StandardCharsets.UTF_8);
    }

    static List<Value> parse(byte[] key, int size) {
        try (JsonParser in = JSON.createParser(key)) {
            in.nextToken();
            List<Value> values = new ArrayList<>();
            while (values.size() < size) {
                values.add(ValueJson.read(in));
            }
            return values;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Map<String, Value> named(byte[] key, List<String> names) {
        Map<String, Value> named = new LinkedHashMap<>();
        parse(key, names.size()).forEach(value -> named.put(names.get(named.size()), value));
        return named;
    }

    /**
     * What SQLite might store for a key that only the sink has. These are guesses: use one only if the connector turns it
     * into that very key.
     */
    static List<List<Value>> spellings(byte[] key, int size) {
        List<List<Value>> keys = List.of(List.of());
        for (Value value : parse(key, size)) {
            List<Value> spellings = spellings(value);
            keys = keys.stream()
                    .flatMap(start -> spellings.stream()
                            .map(next -> Stream.concat(start.stream(), Stream.of(next))
                                    .toList()))
                    .toList();
        }
        return keys;
    }

    private static List<Value> spellings(Value value) {
        List<Value> all = new ArrayList<>(List.of(value));
        String text = value instanceof Value.Text given ? given.value() : "";
        if (text.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")) {
            all.add(new Value.Text(text.toUpperCase(Locale.ROOT)));
            all.add(new Value.Blob(HexFormat.of().parseHex(text.replace("-", ""))));
        }
        try {
            Instant time = LocalDateTime.parse(text).toInstant(ZoneOffset.UTC);
            all.add(new Value.Text(text.replace('T', ' ')));
            all.add(new Value.Text(text + "Z"));
            all.add(new Value.Int(time.getEpochSecond()));
            all.add(new Value.Int(time.toEpochMilli()));
        } catch (DateTimeParseException | ArithmeticException noTime) {
            // It has no other spelling.
        }
        return all;
    }
}
