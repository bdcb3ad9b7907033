package io.rowtail.rig;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A record that JsonConverter wrote, with or without schemas. Key and value are the payloads alone. */
public record Message(String topic, long offset, JsonNode key, JsonNode value) {
    public static Message of(ConsumerRecord<byte[], byte[]> record) {
        return new Message(record.topic(), record.offset(), payload(record.key()), payload(record.value()));
    }

    public boolean isTombstone() {
        return value.isNull();
    }

    public String op() {
        return value.path("op").asText();
    }

    public JsonNode before() {
        return value.path("before");
    }

    public JsonNode after() {
        return value.path("after");
    }

    public JsonNode source() {
        return value.path("source");
    }

    /** A change event on one line, without quotes: {@code u {id:1} {id:1,n:1} {id:1,n:2}}. */
    public String summary() {
        String summary = isTombstone() ? "tombstone " + key : op() + " " + key + " " + before() + " " + after();
        return summary.replace("\"", "");
    }

    private static JsonNode payload(byte[] json) {
        if (json == null) {
            return NullNode.getInstance();
        }
        try {
            JsonNode node = Project.JSON.readTree(json);
            return node.size() == 2 && node.has("schema") && node.has("payload") ? node.get("payload") : node;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
