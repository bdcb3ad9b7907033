package io.rowtail.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.bench.KafkaTrial.Result;
import io.rowtail.rig.Connector;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** {@link NoWorkConnector}, repeating a record that Rowtail sent, so that the two are alike in shape and size. */
record NoWorkSource(KafkaTrial trial, ConsumerRecord<byte[], byte[]> sample) implements KafkaSource {
    @Override
    public Result snapshot(int rows) throws Exception {
        try (Connector connector = deploy(rows, 0)) {
            return trial.rate(rows, "c");
        }
    }

    @Override
    public Result backlog(int rows) throws Exception {
        return snapshot(rows);
    }

    @Override
    public Result latency(int warmUp, int commits) throws Exception {
        try (Connector connector = deploy(warmUp + commits, KafkaTrial.COMMIT_INTERVAL_MILLIS)) {
            return trial.latency(warmUp, commits);
        }
    }

    @Override
    public Result updates(int rows) {
        throw new UnsupportedOperationException("Its one record is an insert.");
    }

    private Connector deploy(int count, int intervalMillis) {
        return trial.deploy(Map.of(
                "connector.class", NoWorkConnector.class.getName(),
                "topic", trial.topic(),
                "key", new String(sample.key(), UTF_8),
                "value", new String(sample.value(), UTF_8),
                "count", Integer.toString(count),
                "interval.ms", Integer.toString(intervalMillis)));
    }
}
