package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.capture.stream.SnapshotSignal;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.SignalSettings;
import io.rowtail.format.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;

/** Asks the connector, by signals, to send again the rows that differ, and deletes for those that are stray. */
final class RepairSignals {
    /** Well below what Kafka takes in one record. */
    private static final int SIGNAL_CHARS = 200_000;

    private final Map<String, Object> kafka;
    private final String topic;
    private final String key;
    private final Consumer<String> messages;

    RepairSignals(ConnectorConfig config, Map<String, Object> kafka, Consumer<String> messages) {
        this.kafka = kafka;
        this.messages = messages;
        key = config.topicPrefix();
        SignalSettings signals = config.signals();
        topic = signals.topic();
        if (!signals.readsKafka() || kafka.isEmpty()) {
            throw new RowtailException("--repair goes through the connector's signals. Give the connector "
                    + "signal.enabled.channels=kafka and signal.kafka.bootstrap.servers.");
        }
    }

    /** Returns whether there was anything to ask for. */
    boolean send(TableCheck check) throws InterruptedException {
        Differences found = check.found;
        List<byte[]> keys = new ArrayList<>();
        found.stray.keys.forEach(stray -> check.storedKey(stray).ifPresent(keys::add));
        if (keys.size() < found.stray.keys.size()) {
            messages.accept("%s has stray keys that the connector cannot send. Delete those rows yourself."
                    .formatted(check.table.name()));
        }
        // The deletes go first, as a sink's collation may take a stray's key for that of a missing row.
        List<String> signals = signals(check, keys);
        signals.addAll(
                found.owed.count > Differences.MAX_KEYS
                        ? List.of(signal(check, null))
                        : signals(check, found.owed.keys));
        try (KafkaProducer<String, String> producer =
                new KafkaProducer<>(kafka, new StringSerializer(), new StringSerializer())) {
            for (String signal : signals) {
                producer.send(new ProducerRecord<>(topic, key, signal)).get();
            }
        } catch (ExecutionException e) {
            throw new RowtailException("Cannot send a signal to %s: %s".formatted(topic, e.getCause()), e);
        }
        return !signals.isEmpty();
    }

    private static List<String> signals(TableCheck check, List<byte[]> keys) {
        List<String> signals = new ArrayList<>();
        List<Map<String, Value>> batch = new ArrayList<>();
        List<String> names = check.keyColumns();
        int chars = 0;
        for (int i = 0; i < keys.size(); i++) {
            batch.add(KeyText.named(keys.get(i), names));
            chars += keys.get(i).length + names.toString().length();
            if (chars > SIGNAL_CHARS || batch.size() == SnapshotSignal.MAX_KEYS || i == keys.size() - 1) {
                signals.add(signal(check, batch));
                batch.clear();
                chars = 0;
            }
        }
        return signals;
    }

    /** @param keys null for the whole table */
    private static String signal(TableCheck check, @Nullable List<Map<String, Value>> keys) {
        String tenant = check.tenant();
        SnapshotSignal.Data data = new SnapshotSignal.Data(
                exactly(check.table.name()), "incremental", List.of(), tenant == null ? null : exactly(tenant), keys);
        return new SnapshotSignal("verify-" + UUID.randomUUID(), SnapshotSignal.Type.EXECUTE, data).json();
    }

    /** A comma would end a pattern, even within quotes. */
    private static List<String> exactly(String name) {
        return List.of(Pattern.quote(name).replace(",", "\\E\\x2c\\Q"));
    }
}
