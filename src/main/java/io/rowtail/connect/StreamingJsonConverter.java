package io.rowtail.connect;

import io.rowtail.connect.record.JsonPayload;
import io.rowtail.connect.record.Metadata;
import io.rowtail.support.LruCache;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.json.JsonConverterConfig;
import org.jspecify.annotations.Nullable;

/**
 * Kafka's {@link JsonConverter}, with the same settings and the same bytes, but faster at writing. Kafka's builds a
 * tree for each record, and serializes the schema anew. This one keeps each schema's bytes, and streams the value.
 * Reading, errors and unusual values are left to Kafka's.
 *
 * <p>The worker and the plugin each have a Jackson of their own, so no inherited method that names one of its types
 * may be called here.
 */
public final class StreamingJsonConverter extends JsonConverter {
    /** Comparing schemas field by field would cost as much as writing the value. */
    private record SameInstance(Schema schema) {
        @Override
        @SuppressWarnings("ReferenceEquality")
        public boolean equals(@Nullable Object other) {
            return other instanceof SameInstance that && schema == that.schema;
        }

        @Override
        public int hashCode() {
            return System.identityHashCode(schema);
        }
    }

    /** @param opening the bytes before the payload; null if schemas are not written */
    @SuppressWarnings("ArrayRecordComponent")
    private record SchemaPlan(JsonPayload.Writer writer, byte @Nullable [] opening) {}

    private record Configured(
            JsonPayload payload, boolean withSchemas, LruCache<SameInstance, Optional<SchemaPlan>> plans) {}

    private @Nullable Configured configured;

    @Override
    public String version() {
        return Metadata.VERSION;
    }

    @Override
    public void configure(Map<String, ?> settings) {
        super.configure(settings);
        JsonConverterConfig config = new JsonConverterConfig(settings);
        configured = new Configured(
                new JsonPayload(config.decimalFormat(), config.replaceNullWithDefault()),
                config.schemasEnabled(),
                new LruCache<>(config.schemaCacheSize()));
    }

    @Override
    public byte @Nullable [] fromConnectData(String topic, @Nullable Schema schema, @Nullable Object value) {
        byte[] json =
                configured == null || schema == null || value == null ? null : stream(configured, topic, schema, value);
        return json != null ? json : super.fromConnectData(topic, schema, value);
    }

    private synchronized byte @Nullable [] stream(Configured configured, String topic, Schema schema, Object value) {
        SchemaPlan plan = configured
                .plans
                .get(new SameInstance(schema), absent -> plan(configured, topic, schema, value))
                .orElse(null);
        byte[] payload = plan == null ? null : configured.payload.write(plan.writer, value);
        if (plan == null || payload == null || plan.opening == null) {
            return payload;
        }
        byte[] whole = Arrays.copyOf(plan.opening, plan.opening.length + payload.length + 1);
        System.arraycopy(payload, 0, whole, plan.opening.length, payload.length);
        whole[whole.length - 1] = '}';
        return whole;
    }

    /** Takes the opening from what Kafka writes. Empty if its payload is another, so that it keeps this schema's records. */
    private Optional<SchemaPlan> plan(Configured configured, String topic, Schema schema, Object value) {
        JsonPayload.Writer writer = configured.payload.writer(schema);
        if (!configured.withSchemas) {
            return Optional.of(new SchemaPlan(writer, null));
        }
        byte[] whole = super.fromConnectData(topic, schema, value);
        byte[] payload = configured.payload.write(writer, value);
        int end = whole.length - 1;
        int start = payload == null ? -1 : end - payload.length;
        return payload != null && start > 0 && Arrays.equals(whole, start, end, payload, 0, payload.length)
                ? Optional.of(new SchemaPlan(writer, Arrays.copyOf(whole, start)))
                : Optional.empty();
    }
}
