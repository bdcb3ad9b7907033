package io.rowtail.bench;

import static org.awaitility.Awaitility.await;

import io.rowtail.rig.Connector;
import io.rowtail.rig.Message;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Topics;
import io.rowtail.rig.Worker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** One source's worker and empty topic, and the instruments that read that topic. */
final class KafkaTrial implements AutoCloseable {
    private static final int BROKER_ID = 1;
    static final int COMMIT_INTERVAL_MILLIS = 10;

    /**
     * @param value records a second, or milliseconds
     * @param recordBytes what a record takes in the broker's log
     * @param workerMicros the worker's CPU time for each record
     */
    record Result(double value, int recordBytes, double workerMicros) {}

    private final String name;
    private final Map<String, String> commonSettings;
    private final RecordFormat format;
    private final Path schemas;
    private final Admin admin;
    private final Worker worker;
    private final Topics reader;
    private long logBytes;
    private Duration workerCpu;

    KafkaTrial(Rig rig, String name, Worker worker, RecordFormat format, Map<String, String> commonSettings)
            throws IOException, ExecutionException, InterruptedException {
        this.name = name;
        this.worker = worker;
        this.format = format;
        this.commonSettings = commonSettings;
        schemas = rig.scratch();
        admin = rig.broker().admin();
        admin.createTopics(List.of(new NewTopic(topic(), 1, (short) 1))).all().get();
        reader = rig.broker().topics(topic());
        workerCpu = worker.cpuTime();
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

    /**
     * The rate of the next records, from the first to the last by the broker's clock. Nothing reads them meanwhile,
     * but for the last few where the ends of Kafka's transactions have taken offsets too.
     */
    Result rate(int count, String op) throws ExecutionException, InterruptedException, IOException {
        ConsumerRecord<byte[], byte[]> first = take();
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(count < 1000 ? 10 : 250))
                .atMost(Rig.PATIENCE)
                .until(() -> endOffset() >= first.offset() + count);
        ConsumerRecord<byte[], byte[]> last = first;
        for (int taken = 1; taken < count; taken++) {
            last = take();
        }
        for (Message message : List.of(format.read(first, schemas), format.read(last, schemas))) {
            if (!message.op().equals(op)) {
                throw new IllegalStateException(
                        "%s should have '%s' events, but has %s".formatted(topic(), op, message));
            }
        }
        return result(count * 1000.0 / (last.timestamp() - first.timestamp()), count);
    }

    /** The 99th percentile of the time from {@code after.written} to this consumer, after a warm-up. */
    Result latency(int warmUp, int count) throws ExecutionException, InterruptedException, IOException {
        double[] millis = new double[count];
        for (int sample = -warmUp; sample < count; sample++) {
            ConsumerRecord<byte[], byte[]> record = take();
            long received = NoWorkConnector.nowMicros();
            long written =
                    format.read(record, schemas).after().required("written").asLong();
            if (sample >= 0) {
                millis[sample] = (received - written) / 1000.0;
            }
        }
        Arrays.sort(millis);
        return result(millis[(int) Math.ceil(count * 0.99) - 1], warmUp + count);
    }

    @Override
    public void close() {
        reader.close();
        admin.deleteTopics(List.of(topic()));
        admin.close();
    }

    private long endOffset() throws ExecutionException, InterruptedException {
        TopicPartition partition = new TopicPartition(topic(), 0);
        return admin.listOffsets(Map.of(partition, OffsetSpec.latest()))
                .partitionResult(partition)
                .get()
                .offset();
    }

    private Result result(double value, int count) throws ExecutionException, InterruptedException {
        Duration earlier = workerCpu;
        workerCpu = worker.cpuTime();
        return new Result(value, newLogBytes(count), workerCpu.minus(earlier).toNanos() / 1000.0 / count);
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
