package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.apicurio.registry.utils.converter.avro.AvroData;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;

/** Sends records through the real converters and back. */
public final class Converters {
    private static final JsonConverter WITH_SCHEMAS = configured(new JsonConverter(), true);
    private static final JsonConverter STREAMING = configured(new StreamingJsonConverter(), true);
    private static final JsonConverter WITHOUT_SCHEMAS = configured(new JsonConverter(), false);
    private static final AvroData AVRO = new AvroData(100);

    private Converters() {}

    static List<SourceRecord> assertRoundTrips(List<SourceRecord> records) {
        for (SourceRecord record : records) {
            if (record.key() != null) {
                assertRoundTrips((Struct) record.key());
            }
            if (record.value() != null) {
                assertRoundTrips((Struct) record.value());
            }
        }
        return records;
    }

    /** As a schema registry checks each new schema of a topic against the one before it. */
    static void assertBackwardCompatible(List<SourceRecord> records) {
        List<org.apache.avro.Schema> schemas = records.stream()
                .filter(record -> record.value() != null)
                .map(record -> AVRO.fromConnectSchema(record.valueSchema()))
                .toList();
        for (int i = 1; i < schemas.size(); i++) {
            assertThat(SchemaCompatibility.checkReaderWriterCompatibility(schemas.get(i), schemas.get(i - 1))
                            .getResult()
                            .getIncompatibilities())
                    .isEmpty();
        }
    }

    public static byte[] json(Struct struct) {
        struct.validate();
        byte[] json = WITH_SCHEMAS.fromConnectData("topic", struct.schema(), struct);
        assertThat(STREAMING.fromConnectData("topic", struct.schema(), struct)).isEqualTo(json);
        return json;
    }

    private static void assertRoundTrips(Struct struct) {
        try {
            assertThat(WITH_SCHEMAS.toConnectData("topic", json(struct)).value())
                    .isEqualTo(struct);
            assertThat(Records.show(throughAvro(struct))).isEqualTo(Records.show(struct));

            Object schemaless = WITHOUT_SCHEMAS
                    .toConnectData("topic", WITHOUT_SCHEMAS.fromConnectData("topic", struct.schema(), struct))
                    .value();
            JsonNode again = new ObjectMapper().readTree(WITHOUT_SCHEMAS.fromConnectData("topic", null, schemaless));
            assertThat(again)
                    .isEqualTo(new ObjectMapper().readTree(json(struct)).get("payload"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** With the schema as text too, as a registry would hold it. */
    private static Object throughAvro(Struct struct) throws IOException {
        org.apache.avro.Schema written = AVRO.fromConnectSchema(struct.schema());
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new GenericDatumWriter<>(written)
                .write(
                        AVRO.fromConnectData(struct.schema(), struct),
                        EncoderFactory.get().directBinaryEncoder(bytes, null));
        org.apache.avro.Schema parsed = new org.apache.avro.Schema.Parser().parse(written.toString());
        Object read = new GenericDatumReader<>(parsed)
                .read(null, DecoderFactory.get().binaryDecoder(bytes.toByteArray(), null));
        return AVRO.toConnectData(parsed, read).value();
    }

    private static JsonConverter configured(JsonConverter converter, boolean schemas) {
        converter.configure(Map.of("schemas.enable", schemas), false);
        return converter;
    }
}
