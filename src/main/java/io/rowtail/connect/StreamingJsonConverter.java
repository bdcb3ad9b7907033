package io.rowtail.connect;

import io.rowtail.LruCache;
import io.rowtail.connect.record.JsonPayload;
import io.rowtail.connect.record.Metadata;
import java.util.Arrays;
import java.util.Map;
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

    /** @param openings for each schema, the bytes before the payload; null if schemas are not written */
    private record Setup(JsonPayload payload, @Nullable LruCache<SameInstance, byte[]> openings) {}

    private @Nullable Setup setup;

    @Override
    public String version() {
        return Metadata.VERSION;
    }

    @Override
    public void configure(Map<String, ?> settings) {
        super.configure(settings);
        JsonConverterConfig config = new JsonConverterConfig(settings);
        setup = new Setup(
                new JsonPayload(config.decimalFormat(), config.replaceNullWithDefault()),
                config.schemasEnabled() ? new LruCache<>(config.schemaCacheSize()) : null);
    }

    @Override
    public byte @Nullable [] fromConnectData(String topic, @Nullable Schema schema, @Nullable Object value) {
        byte[] json = setup == null || schema == null || value == null ? null : stream(setup, topic, schema, value);
        return json != null ? json : super.fromConnectData(topic, schema, value);
    }

    private byte @Nullable [] stream(Setup setup, String topic, Schema schema, Object value) {
        byte[] payload = setup.payload.write(schema, value);
        if (payload == null || setup.openings == null) {
            return payload;
        }
        byte[] opening;
        synchronized (this) {
            opening = setup.openings.get(
                    new SameInstance(schema), absent -> opening(super.fromConnectData(topic, schema, value), payload));
        }
        if (opening.length == 0) {
            return null;
        }
        byte[] whole = Arrays.copyOf(opening, opening.length + payload.length + 1);
        System.arraycopy(payload, 0, whole, opening.length, payload.length);
        whole[whole.length - 1] = '}';
        return whole;
    }

    /** What Kafka wrote before the payload. Empty if it wrote another payload, so that it keeps this schema's records. */
    private static byte[] opening(byte[] whole, byte[] payload) {
        int end = whole.length - 1;
        int start = Math.max(0, end - payload.length);
        return Arrays.copyOf(whole, Arrays.equals(whole, start, end, payload, 0, payload.length) ? start : 0);
    }
}
