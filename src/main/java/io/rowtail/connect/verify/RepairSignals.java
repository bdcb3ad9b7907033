package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.capture.stream.SignalJson;
import io.rowtail.capture.stream.SnapshotSignal;
import io.rowtail.connect.config.ConnectorConfig;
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
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;

/** Asks the connector, by signals, to send again the rows that differ, and deletes for those that are stray. */
final class RepairSignals {
    /** Well below what Kafka takes in one record. */
    private static final int SIGNAL_CHARS = 200_000;

    private final Map<String, Object> kafka;
    private final ConnectorConfig config;
    private final boolean sinkDeletes;
    private final Consumer<String> messages;

    RepairSignals(ConnectorConfig config, SinkSettings sink, Map<String, Object> kafka, Consumer<String> messages) {
        this.config = config;
        this.kafka = kafka;
        this.messages = messages;
        sinkDeletes = Boolean.parseBoolean(sink.get("delete.enabled", ""));
        if (!config.signals().readsKafka() || kafka.isEmpty()) {
            throw new RowtailException("--repair goes through the connector's signals. Give the connector "
                    + "signal.enabled.channels=kafka and signal.kafka.bootstrap.servers.");
        }
    }

    /** Returns how many of the differences that will mend. */
    long send(TableCheck check) throws InterruptedException {
        Differences found = check.found;
        String table = check.table.name();
        if (found.count() == 0) {
            return 0;
        }
        if (!check.sinkTable.takesRows()) {
            messages.accept(
                    "Not repairing table %s, as the sink cannot hold its rows. Run its SQL first.".formatted(table));
            return 0;
        }
        List<List<Value>> strays = found.stray.keys.stream()
                .flatMap(stray -> check.storedKey(stray).stream())
                .limit(sinkDeletes ? Differences.MAX_KEYS : 0)
                .toList();
        if (strays.size() < found.stray.keys.size()) {
            messages.accept("Table %s has stray rows that no signal can remove, as %s. Delete those yourself."
                    .formatted(
                            table,
                            sinkDeletes ? "the connector sends no such keys" : "the sink lacks delete.enabled=true"));
        }
        // The deletes go first, as a sink's collation may take a stray's key for that of a missing row.
        List<String> signals = signals(check, strays);
        signals.addAll(
                found.owed.count > Differences.MAX_KEYS
                        ? List.of(signal(check, null))
                        : signals(
                                check,
                                found.owed.keys.stream().map(CellBytes::read).toList()));
        if (!signals.isEmpty()) {
            messages.accept("Repairing table %s.".formatted(table));
            send(signals);
        }
        return strays.size() + found.owed.count;
    }

    private void send(List<String> signals) throws InterruptedException {
        String topic = config.signals().topic();
        try (KafkaProducer<String, String> producer =
                new KafkaProducer<>(kafka, new StringSerializer(), new StringSerializer())) {
            for (String signal : signals) {
                producer.send(new ProducerRecord<>(topic, config.topicPrefix(), signal))
                        .get();
            }
        } catch (ExecutionException | KafkaException e) {
            throw new RowtailException(
                    "Cannot send a signal to %s in Kafka. %s".formatted(topic, PostedSettings.describe(kafka, e)));
        }
    }

    private static List<String> signals(TableCheck check, List<? extends List<? extends @Nullable Object>> keys) {
        List<String> signals = new ArrayList<>();
        List<Map<String, Value>> batch = new ArrayList<>();
        List<String> names = check.keyColumns();
        int chars = 0;
        for (int i = 0; i < keys.size(); i++) {
            Map<String, Value> key = Differences.named(keys.get(i), names);
            batch.add(key);
            chars += SignalJson.write(key).length();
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
        List<String> databases = check.tenant == null ? null : exactly(check.tenant);
        SnapshotSignal.Data data =
                new SnapshotSignal.Data(exactly(check.table.name()), "incremental", List.of(), databases, keys);
        return new SnapshotSignal("verify-" + UUID.randomUUID(), SnapshotSignal.Type.EXECUTE, data).json();
    }

    /** A comma would end a pattern, even within quotes. */
    private static List<String> exactly(String name) {
        return List.of(Pattern.quote(name).replace(",", "\\E\\x2c\\Q"));
    }
}
