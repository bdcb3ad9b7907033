package io.rowtail.connect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.connect.record.JsonPayload;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.DecimalFormat;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Cast;
import org.apache.kafka.connect.transforms.Flatten;
import org.apache.kafka.connect.transforms.HoistField;
import org.apache.kafka.connect.transforms.InsertField;
import org.apache.kafka.connect.transforms.Transformation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kafka's own converter is the judge. */
class StreamingJsonConverterTest {
    private static final String TOPIC = "topic";

    /** Each bit of the seed is an option. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
    void writesAndFailsAsKafkaDoes(int seed) {
        Map<String, Object> options = Map.of(
                "schemas.enable",
                (seed & 1) == 0,
                "decimal.format",
                (seed & 2) == 0 ? "BASE64" : "numeric",
                "replace.null.with.default",
                (seed & 4) == 0,
                "schemas.cache.size",
                8);
        JsonConverter kafka = new JsonConverter();
        JsonConverter ours = new StreamingJsonConverter();
        kafka.configure(options, (seed & 8) == 0);
        ours.configure(options, (seed & 8) == 0);
        RandomData random = new RandomData(seed);
        List<Transformation<SourceRecord>> transforms = List.of(
                configured(new HoistField.Value<>(), Map.of("field", "payload")),
                configured(new InsertField.Value<>(), Map.of("timestamp.field", "at", "topic.field", "topic!")),
                configured(new Flatten.Value<>(), Map.of()),
                configured(new Cast.Value<>(), Map.of("spec", "at:int64")));

        List<Schema> schemas = new ArrayList<>();
        int transformed = 0;
        for (int i = 0; i < 400; i++) {
            if (i % 4 == 0) {
                schemas.add(random.schema(3));
            }
            Schema schema = schemas.get(Math.max(0, schemas.size() - 1 - i % 11));
            Object value = random.value(schema, i % 3 == 0);
            assertAlike(kafka, ours, i % 20 == 0 ? null : schema, value);

            SourceRecord record = new SourceRecord(null, null, TOPIC, 0, null, null, schema, value, (long) i);
            for (Transformation<SourceRecord> transform : transforms) {
                try {
                    record = transform.apply(record);
                } catch (RuntimeException refused) {
                    break;
                }
                assertAlike(kafka, ours, record.valueSchema(), record.value());
                transformed++;
            }
        }
        assertAlike(kafka, ours, null, null);
        assertThat(transformed).isGreaterThan(800);
    }

    /** The bytes are pinned, since the test above gives both converters one Jackson, and a worker does not. */
    @Test
    void streamsAnOrdinaryRowAsTheWorkersJacksonWritesIt() {
        Schema schema = SchemaBuilder.struct()
                .field("😀", Schema.STRING_SCHEMA)
                .field("real", Schema.FLOAT64_SCHEMA)
                .field("none", Schema.OPTIONAL_BYTES_SCHEMA)
                .build();
        Struct row = new Struct(schema).put("😀", "/😀\u001f").put("real", 1e21);

        JsonPayload json = new JsonPayload(DecimalFormat.BASE64, true);

        assertThat(json.write(json.writer(schema), row))
                .asString(ISO_8859_1)
                .isEqualTo("{\"\\uD83D\\uDE00\":\"/\\uD83D\\uDE00\\u001F\",\"real\":1.0E21,\"none\":null}");
    }

    private static void assertAlike(JsonConverter kafka, JsonConverter ours, Schema schema, Object value) {
        String expected = outcome(() -> kafka.fromConnectData(TOPIC, schema, value));
        assertThat(outcome(() -> ours.fromConnectData(TOPIC, schema, value))).isEqualTo(expected);
        assertThat(outcome(() -> ours.fromConnectHeader(TOPIC, "header", schema, value)))
                .isEqualTo(expected);
    }

    private static String outcome(Supplier<byte[]> conversion) {
        try {
            byte[] bytes = conversion.get();
            return bytes == null ? "a tombstone" : new String(bytes, ISO_8859_1);
        } catch (RuntimeException e) {
            return e.toString();
        }
    }

    private static Transformation<SourceRecord> configured(
            Transformation<SourceRecord> transform, Map<String, String> settings) {
        transform.configure(settings);
        return transform;
    }
}
