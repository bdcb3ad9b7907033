package io.rowtail.connect.record;

import static org.apache.kafka.connect.data.Schema.INT64_SCHEMA;
import static org.apache.kafka.connect.data.Schema.STRING_SCHEMA;

import io.rowtail.capture.stream.SignalJson;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.SourceOffset;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;

/** Debezium's report of a snapshot's progress. */
public record Notification(
        String id, String type, String aggregateType, Map<String, String> additionalData, long timestamp) {
    private static final Schema KEY =
            Metadata.common("NotificationKey").field("id", STRING_SCHEMA).build();
    private static final Schema VALUE = Metadata.common("Notification")
            .field("id", STRING_SCHEMA)
            .field("type", STRING_SCHEMA)
            .field("aggregate_type", STRING_SCHEMA)
            .field(
                    "additional_data",
                    SchemaBuilder.map(STRING_SCHEMA, STRING_SCHEMA).optional().build())
            .field("timestamp", INT64_SCHEMA)
            .build();

    public ChangeRecord toRecord(NamedDatabase database, SourceOffset offset, String topic) {
        Struct value = Structs.of(VALUE, id, type, aggregateType, additionalData, timestamp);
        return new ChangeRecord(database, offset, topic, Structs.of(KEY, id), value, null);
    }

    public String json() {
        return SignalJson.write(this);
    }
}
