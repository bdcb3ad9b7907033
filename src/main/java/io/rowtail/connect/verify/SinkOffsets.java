package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Looks at how far the sink has got in its topics. It joins no group, and commits nothing. */
final class SinkOffsets implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(200);

    private final KafkaConsumer<byte[], byte[]> consumer;

    /** @param kafka the address, and what else a client needs to connect */
    SinkOffsets(Map<String, Object> kafka, SinkSettings sink) {
        String group = sink.get("consumer.override.group.id", "connect-" + sink.get("name", ""));
        if (group.equals("connect-")) {
            throw new RowtailException("The sink's JSON has no name, by which its offsets are found. Add the name.");
        }
        Map<String, Object> settings = new HashMap<>(kafka);
        settings.putAll(Map.of(
                "group.id", group,
                "enable.auto.commit", "false",
                "allow.auto.create.topics", "false",
                "auto.offset.reset", "earliest",
                // Otherwise an open transaction would hide the later ones that are committed.
                "isolation.level", "read_uncommitted",
                "max.poll.records", "1",
                "fetch.max.bytes", "65536",
                "fetch.max.wait.ms", "20",
                "default.api.timeout.ms", "15000"));
        consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    Set<String> topics() {
        return consumer.listTopics().keySet();
    }

    /** Says, whenever it is asked, whether the sink has committed every record that the topics have now. */
    Supplier<Transit.Leg> follow(Collection<String> topics) {
        Map<TopicPartition, Long> ends = new HashMap<>(consumer.endOffsets(topics.stream()
                .flatMap(topic -> consumer.partitionsFor(topic).stream())
                .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
                .toList()));
        return () -> reach(ends);
    }

    /** Takes out the ends that have been reached. */
    private Transit.Leg reach(Map<TopicPartition, Long> ends) {
        Map<TopicPartition, OffsetAndMetadata> committed = consumer.committed(ends.keySet());
        long behind = 0;
        for (TopicPartition partition : List.copyOf(ends.keySet())) {
            OffsetAndMetadata offset = committed.get(partition);
            long from = offset == null ? 0 : offset.offset();
            long end = Objects.requireNonNull(ends.get(partition));
            if (from >= end || (behind == 0 && holdsNoRecord(partition, from, end))) {
                ends.remove(partition);
            } else {
                behind += end - from;
            }
        }
        return new Transit.Leg(ends.isEmpty(), behind + " behind");
    }

    /** The marks of Kafka's transactions take up offsets too, and no sink commits those. */
    private boolean holdsNoRecord(TopicPartition partition, long from, long end) {
        consumer.assign(List.of(partition));
        consumer.seek(partition, from);
        List<ConsumerRecord<byte[], byte[]>> next = consumer.poll(POLL).records(partition);
        return (next.isEmpty() ? consumer.position(partition) : next.get(0).offset()) >= end;
    }

    @Override
    public void close() {
        consumer.close();
    }
}
