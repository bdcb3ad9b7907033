package io.rowtail.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.bench.KafkaTrial.Result;
import io.rowtail.rig.Connector;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.connect.source.SourceConnector;

/** {@link NoWorkConnector}, repeating a record that Rowtail sent, so that the two are alike in shape and size. */
record NoWorkSource(KafkaTrial trial, ConsumerRecord<byte[], byte[]> sample) implements KafkaSource {
    /** Makes the directory an entry for plugin.path. */
    static Path install(Path pluginPath) throws IOException {
        Path plugin = pluginPath.resolve("no-work");
        for (Class<?> type : NoWorkConnector.class.getNestMembers()) {
            String file = type.getName().replace('.', '/') + ".class";
            Files.createDirectories(plugin.resolve(file).getParent());
            try (InputStream bytes = type.getClassLoader().getResourceAsStream(file)) {
                Files.copy(bytes, plugin.resolve(file));
            }
        }
        Path services = Files.createDirectories(plugin.resolve("META-INF/services"));
        Files.writeString(services.resolve(SourceConnector.class.getName()), NoWorkConnector.class.getName());
        return pluginPath;
    }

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
    public Result latency(int commits) throws Exception {
        deploy(KafkaTrial.WARM_UP_COMMITS + commits, KafkaTrial.COMMIT_INTERVAL_MILLIS);
        return trial.latency(commits);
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
