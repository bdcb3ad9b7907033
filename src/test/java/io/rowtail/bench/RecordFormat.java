package io.rowtail.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.NullNode;
import io.rowtail.connect.StreamingJsonConverter;
import io.rowtail.rig.Message;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.connect.json.JsonConverter;

/** How {@link KafkaBench}'s records are written. */
enum RecordFormat {
    JSON,
    /** JSON without schemas. */
    SCHEMALESS,
    AVRO;

    private static final ObjectMapper MAPPER = new ObjectMapper();

    /**
     * A connector's settings for it.
     *
     * @param withKafkas whether JSON is written by Kafka's converter, and not by Rowtail's
     * @param schemas a directory for Avro's schemas
     */
    Map<String, String> settings(boolean withKafkas, Path schemas) {
        Map<String, String> settings = new HashMap<>();
        for (String converter : List.of("key.converter", "value.converter")) {
            if (this == AVRO) {
                settings.put(converter, AvroConverter.class.getName());
                settings.put(converter + ".schemas", schemas.toString());
            } else {
                settings.put(converter, (withKafkas ? JsonConverter.class : StreamingJsonConverter.class).getName());
                settings.put(converter + ".schemas.enable", Boolean.toString(this == JSON));
            }
        }
        return settings;
    }

    /** Without its key, for Avro. */
    Message read(ConsumerRecord<byte[], byte[]> record, Path schemas) throws IOException {
        return this == AVRO
                ? new Message(
                        record.topic(),
                        record.offset(),
                        NullNode.getInstance(),
                        MAPPER.readTree(AvroConverter.read(schemas, record.value())))
                : Message.of(record);
    }
}
