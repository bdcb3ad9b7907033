package io.rowtail.connect.task;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.RowtailException;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.SnapshotSignal;
import io.rowtail.connect.config.ConnectorConfig;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the signal topic for one task's databases, on a thread of its own. Each stream saves its {@link SignalMarks}
 * with the signal that it takes, so a signal takes effect once, whichever task has the database. No consumer group is
 * needed: whenever a stream opens, the topic is read again from its start.
 */
final class SignalChannel {
    private static final Logger LOG = LoggerFactory.getLogger(SignalChannel.class);
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration RETRY = Duration.ofSeconds(5);

    /** One database. It has no stream until one has opened. */
    private record Receiver(@Nullable ChangeStream stream, SignalMarks marks) {}

    private final Fleet fleet;
    private final ConnectorConfig config;
    private final String topic;
    private final byte[] key;
    private final Map<DatabaseRunner, Receiver> receivers = new HashMap<>();
    private final SignalMarks read = new SignalMarks(Map.of());
    private volatile boolean stopped;

    SignalChannel(Fleet fleet, ConnectorConfig config) {
        this.fleet = fleet;
        this.config = config;
        topic = config.signals().topic();
        key = config.topicPrefix().getBytes(UTF_8);
    }

    /** Does not wait. The thread is not interrupted, as that closes the file being written. */
    void stop() {
        stopped = true;
    }

    void run() {
        Map<String, Object> settings = config.signals().consumer();
        settings.putIfAbsent(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
        settings.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
        settings.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
        while (!stopped) {
            try (Consumer<byte[], byte[]> consumer =
                    new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
                while (!stopped) {
                    poll(consumer);
                }
            } catch (KafkaException e) {
                LOG.warn("Could not read the signal topic {}, and will try again", topic, e);
                LockSupport.parkNanos(RETRY.toNanos());
            } catch (RuntimeException | Error e) {
                fleet.fail(e);
                return;
            }
        }
    }

    private void poll(Consumer<byte[], byte[]> consumer) {
        Set<TopicPartition> partitions = consumer.partitionsFor(topic, RETRY).stream()
                .map(partition -> new TopicPartition(topic, partition.partition()))
                .collect(Collectors.toSet());
        if (partitions.isEmpty() || !fleet.isListed()) {
            LockSupport.parkNanos(RETRY.toNanos() / 10);
            return;
        }
        if (updateReceivers() || !partitions.equals(consumer.assignment())) {
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
        }
        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
            pass(record);
        }
    }

    /** Returns whether a stream has opened. A database that appears while the task runs gets only later signals. */
    private boolean updateReceivers() {
        List<DatabaseRunner> runners = List.copyOf(fleet.runners());
        receivers.keySet().retainAll(new HashSet<>(runners));
        boolean hasOpened = false;
        for (DatabaseRunner runner : runners) {
            Receiver known =
                    receivers.computeIfAbsent(runner, any -> new Receiver(null, new SignalMarks(read.notes())));
            ChangeStream stream = runner.stream().orElse(null);
            if (stream != null && !stream.equals(known.stream)) {
                Map<String, String> missed = known.stream == null ? known.marks.notes() : Map.of();
                if (!missed.isEmpty() && new SignalMarks(stream.notes()).notes().isEmpty()) {
                    runner.ifOpen(stream, () -> stream.putNotes(missed));
                }
                receivers.put(runner, new Receiver(stream, new SignalMarks(stream.notes())));
                hasOpened = true;
            }
        }
        return hasOpened;
    }

    private void pass(ConsumerRecord<byte[], byte[]> record) {
        boolean isNews = read.pass(record);
        if (!Arrays.equals(record.key(), key) || record.value() == null) {
            if (isNews && record.key() == null) {
                LOG.warn("Skipping {}: give it the key {}.", describe(record), config.topicPrefix());
            }
            return;
        }
        try {
            SnapshotSignal signal = SnapshotSignal.parse(new String(record.value(), UTF_8));
            receivers.forEach((runner, receiver) -> {
                ChangeStream stream = receiver.stream;
                if (stream != null
                        && receiver.marks.pass(record)
                        && signal.isFor(names -> config.databases().isNamed(runner.database.name(), names))) {
                    LOG.info("Passing {} on to {}", describe(record), runner.database.name());
                    runner.ifOpen(stream, () -> stream.signal(signal, receiver.marks.notes()));
                }
            });
        } catch (RowtailException malformed) {
            if (isNews) {
                LOG.warn("Skipping {}: {}", describe(record), malformed.getMessage());
            }
        }
    }

    private static String describe(ConsumerRecord<?, ?> record) {
        return "the signal at offset %d of %s-%d".formatted(record.offset(), record.topic(), record.partition());
    }
}
