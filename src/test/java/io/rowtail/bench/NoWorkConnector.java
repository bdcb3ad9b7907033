package io.rowtail.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;

/**
 * The ceiling of any source: it sends one prepared record {@code count} times to {@code topic}. The settings {@code
 * key} and {@code value} give that record as JSON with schemas. With an {@code interval.ms}, the records go singly,
 * with the time in {@code after.written}.
 */
public final class NoWorkConnector extends SourceConnector {
    private Map<String, String> settings;

    @Override
    public String version() {
        return "1";
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef();
    }

    @Override
    public void start(Map<String, String> settings) {
        this.settings = settings;
    }

    @Override
    public Class<? extends Task> taskClass() {
        return Repeater.class;
    }

    @Override
    public List<Map<String, String>> taskConfigs(int maxTasks) {
        return List.of(settings);
    }

    @Override
    public void stop() {}

    public static final class Repeater extends SourceTask {
        private static final int BATCH = 2048;
        private static final Map<String, String> POSITION = Map.of("source", "none");

        private SourceRecord record;
        private int remaining;
        private long intervalMillis;

        @Override
        public String version() {
            return "1";
        }

        @Override
        public void start(Map<String, String> settings) {
            String topic = settings.get("topic");
            try (JsonConverter json = new JsonConverter()) {
                json.configure(Map.of(), false);
                SchemaAndValue key =
                        json.toConnectData(topic, settings.get("key").getBytes(UTF_8));
                SchemaAndValue value =
                        json.toConnectData(topic, settings.get("value").getBytes(UTF_8));
                record = new SourceRecord(
                        POSITION, POSITION, topic, key.schema(), key.value(), value.schema(), value.value());
            }
            remaining = Integer.parseInt(settings.get("count"));
            intervalMillis = Long.parseLong(settings.getOrDefault("interval.ms", "0"));
        }

        @Override
        public List<SourceRecord> poll() throws InterruptedException {
            if (remaining == 0) {
                Thread.sleep(100);
                return List.of();
            }
            int count = Math.min(remaining, BATCH);
            if (intervalMillis > 0) {
                Thread.sleep(intervalMillis);
                ((Struct) record.value()).getStruct("after").put("written", nowMicros());
                count = 1;
            }
            remaining -= count;
            List<SourceRecord> batch = new ArrayList<>(count);
            while (batch.size() < count) {
                // The worker tracks records in flight by identity, so each needs an object of its own.
                batch.add(record.newRecord(
                        record.topic(),
                        null,
                        record.keySchema(),
                        record.key(),
                        record.valueSchema(),
                        record.value(),
                        null));
            }
            return batch;
        }

        @Override
        public void stop() {}
    }

    static long nowMicros() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }
}
