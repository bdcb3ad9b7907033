package io.rowtail.bench;

import io.apicurio.registry.utils.converter.avro.AvroData;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.IdentityHashMap;
import java.util.Map;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.storage.Converter;

/**
 * Writes Avro as Apicurio's converter does, with its {@link AvroData}: a schema's number, and then the datum. The
 * directory in the setting {@code schemas} stands in for the registry, which a converter asks once for each schema.
 */
public final class AvroConverter implements Converter {
    private record Registered(int number, GenericDatumWriter<Object> writer) {}

    private final AvroData avro = new AvroData(100);
    private final IdentityHashMap<Schema, Registered> registered = new IdentityHashMap<>();
    private Path schemas;
    private BinaryEncoder encoder;

    /** The datum as JSON. */
    static String read(Path schemas, byte[] bytes) throws IOException {
        Path file = schemas.resolve(ByteBuffer.wrap(bytes).getInt() + ".avsc");
        return new GenericDatumReader<>(new org.apache.avro.Schema.Parser().parse(file.toFile()))
                .read(
                        null,
                        DecoderFactory.get().binaryDecoder(bytes, Integer.BYTES, bytes.length - Integer.BYTES, null))
                .toString();
    }

    @Override
    public void configure(Map<String, ?> settings, boolean isKey) {
        schemas = Path.of((String) settings.get("schemas"));
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef();
    }

    @Override
    public byte[] fromConnectData(String topic, Schema schema, Object value) {
        Registered known = registered.computeIfAbsent(schema, this::register);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            bytes.write(ByteBuffer.allocate(Integer.BYTES).putInt(known.number).array());
            encoder = EncoderFactory.get().binaryEncoder(bytes, encoder);
            known.writer.write(avro.fromConnectData(schema, value), encoder);
            encoder.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    private Registered register(Schema schema) {
        org.apache.avro.Schema converted = avro.fromConnectSchema(schema);
        String text = converted.toString();
        try {
            Files.writeString(schemas.resolve(text.hashCode() + ".avsc"), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new Registered(text.hashCode(), new GenericDatumWriter<>(converted));
    }

    @Override
    public SchemaAndValue toConnectData(String topic, byte[] value) {
        throw new UnsupportedOperationException("This converter is for sources.");
    }
}
