package io.rowtail.connect;

import io.rowtail.connect.record.Deltas;
import io.rowtail.connect.record.Metadata;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.header.Headers;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.Transformation;

/**
 * A sink's transform that turns the records of {@code delta.columns} into ordinary updates. A transform is told nothing
 * of its sink's commits or partitions, so no state of its own could be kept in step with them. It keeps none: what a
 * delta becomes depends only on its partition's earlier records, which a {@link PartitionExpander} reads from Kafka.
 */
public final class ExpandDeltas<R extends ConnectRecord<R>> implements Transformation<R>, Versioned {
    static final String SERVERS = "consumer.bootstrap.servers";
    static final String TIMEOUT = "timeout.ms";

    private final Function<Map<String, Object>, Consumer<byte[], byte[]>> consumers;
    private final Map<TopicPartition, PartitionExpander> partitions = new HashMap<>();
    private Map<String, Object> consumerSettings = Map.of();
    private Duration timeout = Duration.ZERO;

    public ExpandDeltas() {
        this(settings -> new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer()));
    }

    ExpandDeltas(Function<Map<String, Object>, Consumer<byte[], byte[]>> consumers) {
        this.consumers = consumers;
    }

    @Override
    public String version() {
        return Metadata.VERSION;
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef()
                .define(
                        SERVERS,
                        ConfigDef.Type.STRING,
                        ConfigDef.Importance.HIGH,
                        "The Kafka cluster that the sink reads. Other consumer.* settings go to the consumer too.")
                .define(
                        TIMEOUT,
                        ConfigDef.Type.INT,
                        240_000,
                        ConfigDef.Range.atLeast(1),
                        ConfigDef.Importance.LOW,
                        "How long it may read a partition for one delta. Keep it below the sink's max.poll.interval.ms.");
    }

    @Override
    public void configure(Map<String, ?> settings) {
        AbstractConfig config = new AbstractConfig(config(), settings, false);
        timeout = Duration.ofMillis(config.getInt(TIMEOUT));
        consumerSettings = new HashMap<>(config.originalsWithPrefix("consumer."));
        // An aborted delta would make the committed one look like its repeat.
        consumerSettings.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
        consumerSettings.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
        consumerSettings.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
        consumerSettings.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
    }

    @Override
    public R apply(R record) {
        if (!(record instanceof SinkRecord received)) {
            throw new ConnectException("ExpandDeltas is for sinks. Move it to the sink connector's transforms.");
        }
        if (record.value() == null) {
            return record;
        }
        if (!(record.value() instanceof Struct value)) {
            throw new ConnectException(
                    "ExpandDeltas needs records with schemas. Give the source and the sink a JSON converter with schemas.enable=true.");
        }
        if (!Deltas.isPatch(value)) {
            return record;
        }
        Struct event = partitions
                .computeIfAbsent(
                        new TopicPartition(received.originalTopic(), received.originalKafkaPartition()),
                        partition -> new PartitionExpander(partition, consumers.apply(consumerSettings), timeout))
                .expand(received.originalKafkaOffset(), value);
        boolean isOwn = event.get("source").equals(value.get("source"));
        return record.newRecord(
                record.topic(),
                record.kafkaPartition(),
                record.keySchema(),
                record.key(),
                event.schema(),
                event,
                record.timestamp(),
                isOwn ? asOfAnUpdate(record.headers()) : new ConnectHeaders());
    }

    /** Rowtail's own headers name the envelope's field that they are about. */
    private static Headers asOfAnUpdate(Headers headers) {
        return headers.duplicate()
                .apply(header ->
                        header.rename(header.key().replaceFirst("^(__rowtail\\.\\w+\\.)" + Deltas.ROW, "$1after")));
    }

    @Override
    public void close() {
        partitions.values().forEach(PartitionExpander::close);
        partitions.clear();
    }
}
