package io.rowtail.bench;

import static org.awaitility.Awaitility.await;

import io.rowtail.rig.Connector;
import io.rowtail.rig.Message;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Topics;
import io.rowtail.rig.Worker;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** One source's cold worker and empty topic, and the instruments that read that topic. */
final class KafkaTrial implements AutoCloseable {
    private static final int BROKER_ID = 1;
    static final int COMMIT_INTERVAL_MILLIS = 10;
    static final int WARM_UP_COMMITS = 100;

    /** Records a second, or milliseconds; and the bytes that a record takes in the broker's log. */
    record Result(double value, int recordBytes) {}

    private final String name;
    private final Map<String, String> commonSettings;
    private final Admin admin;
    private final Worker worker;
    private final Topics reader;
    private long logBytes;

    KafkaTrial(Rig rig, String name, Worker.Options options, Map<String, String> commonSettings)
            throws IOException, ExecutionException, InterruptedException {
        this.name = name;
        this.commonSettings = commonSettings;
        admin = rig.broker().admin();
        admin.createTopics(List.of(new NewTopic(topic(), 1, (short) 1))).all().get();
        worker = rig.start(options);
        reader = rig.broker().topics(topic());
    }

    String name() {
        return name;
    }

    /** Debezium's name for the table {@code events} under the prefix {@link #name}. */
    String topic() {
        return name + ".public.events";
    }

    Connector deploy(Map<String, String> settings) {
        Map<String, String> all = new HashMap<>(settings);
        all.putAll(commonSettings);
        return worker.connector(name).create(all);
    }

    ConsumerRecord<byte[], byte[]> take() {
        return reader.takeRecord();
    }

    /** The rate of the next records, from the first to the last by the broker's clock. Nothing reads them meanwhile. */
    Result rate(int count, String op) throws ExecutionException, InterruptedException {
        ConsumerRecord<byte[], byte[]> first = take();
        long end = first.offset() + count;
        long reached = await().pollInterval(Duration.ofMillis(250))
                .atMost(Rig.PATIENCE)
                .until(() -> find(OffsetSpec.latest()).offset(), offset -> offset >= end);
        if (reached != end || !Message.of(first).op().equals(op)) {
            throw new IllegalStateException(
                    "%s should end at offset %d with '%s' events, but ends at %d and starts with %s"
                            .formatted(topic(), end, op, reached, Message.of(first)));
        }
        long millis = find(OffsetSpec.maxTimestamp()).timestamp() - first.timestamp();
        reader.skipRest();
        return new Result(count * 1000.0 / millis, newLogBytes(count));
    }

    /** The 99th percentile of the time from {@code after.written} to this consumer, after a warm-up. */
    Result latency(int count) throws ExecutionException, InterruptedException {
        double[] millis = new double[count];
        for (int sample = -WARM_UP_COMMITS; sample < count; sample++) {
            ConsumerRecord<byte[], byte[]> record = take();
            long received = NoWorkConnector.nowMicros();
            long written = Message.of(record).after().required("written").asLong();
            if (sample >= 0) {
                millis[sample] = (received - written) / 1000.0;
            }
        }
        Arrays.sort(millis);
        return new Result(millis[(int) Math.ceil(count * 0.99) - 1], newLogBytes(WARM_UP_COMMITS + count));
    }

    @Override
    public void close() throws IOException {
        reader.close();
        worker.kill();
        admin.deleteTopics(List.of(topic()));
        admin.close();
    }

    private ListOffsetsResultInfo find(OffsetSpec spec) throws ExecutionException, InterruptedException {
        TopicPartition partition = new TopicPartition(topic(), 0);
        return admin.listOffsets(Map.of(partition, spec))
                .partitionResult(partition)
                .get();
    }

    /** What the log has grown by since the last call, for each of so many records. */
    private int newLogBytes(int count) throws ExecutionException, InterruptedException {
        long earlier = logBytes;
        logBytes = admin.describeLogDirs(List.of(BROKER_ID)).descriptions().get(BROKER_ID).get().values().stream()
                .mapToLong(directory -> directory
                        .replicaInfos()
                        .get(new TopicPartition(topic(), 0))
                        .size())
                .sum();
        return (int) ((logBytes - earlier) / count);
    }
}
