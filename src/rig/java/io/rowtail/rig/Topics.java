package io.rowtail.rig;

import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A read-committed consumer of the topics whose names match, now or later. Order holds only within a topic. */
public final class Topics implements AutoCloseable {
    private static final Duration DISCOVERY_INTERVAL = Duration.ofMillis(200);

    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Pattern names;
    private final Queue<ConsumerRecord<byte[], byte[]>> unread = new ArrayDeque<>();
    private Instant nextDiscovery = Instant.MIN;

    public Topics(String bootstrapServers, String regex) {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                bootstrapServers,
                "isolation.level",
                "read_committed",
                "auto.offset.reset",
                "earliest",
                "allow.auto.create.topics",
                false,
                "fetch.max.wait.ms",
                100,
                "enable.metrics.push",
                false);
        consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        names = Pattern.compile(regex);
    }

    /** Waits for the next message. */
    public Message take() {
        return Message.of(takeRecord());
    }

    /** Waits for the next messages. */
    public List<Message> take(int count) {
        List<Message> messages = new ArrayList<>();
        while (messages.size() < count) {
            messages.add(take());
        }
        return messages;
    }

    /** Waits for the next messages, and gives the {@linkplain Message#summary summary} of each. */
    public List<String> summaries(int count) {
        return take(count).stream().map(Message::summary).toList();
    }

    public ConsumerRecord<byte[], byte[]> takeRecord() {
        Instant deadline = Instant.now().plus(Rig.PATIENCE);
        while (unread.isEmpty()) {
            if (Instant.now().isAfter(deadline)) {
                throw new IllegalStateException("Nothing more came on " + names + ". See target/rig/logs.");
            }
            fetch();
        }
        return unread.remove();
    }

    /** What has arrived, after a short wait if nothing has. */
    public List<Message> poll() {
        if (unread.isEmpty()) {
            fetch();
        }
        return take(unread.size());
    }

    /** All that the topics found so far hold now, and that has not been taken. */
    public List<Message> takeRest() {
        consumer.endOffsets(consumer.assignment()).forEach((partition, end) -> {
            while (consumer.position(partition) < end) {
                fetch();
            }
        });
        return take(unread.size());
    }

    /** Passes over all that the topics found so far hold now. */
    public void skipRest() {
        unread.clear();
        consumer.endOffsets(consumer.assignment()).forEach(consumer::seek);
    }

    @Override
    public void close() {
        consumer.close();
    }

    /** Assigns the partitions by hand: a subscription would cost a rebalance for each new topic. */
    private void fetch() {
        if (Instant.now().isAfter(nextDiscovery)) {
            Set<TopicPartition> partitions = consumer.listTopics().values().stream()
                    .flatMap(List::stream)
                    .filter(partition -> names.matcher(partition.topic()).matches())
                    .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
                    .collect(toSet());
            if (!partitions.equals(consumer.assignment())) {
                consumer.assign(partitions);
            }
            nextDiscovery = Instant.now().plus(DISCOVERY_INTERVAL);
        }
        if (consumer.assignment().isEmpty()) {
            LockSupport.parkNanos(DISCOVERY_INTERVAL.toNanos());
        } else {
            consumer.poll(DISCOVERY_INTERVAL).forEach(unread::add);
        }
    }
}
