package io.rowtail.bench;

import io.rowtail.rig.Connector;
import io.rowtail.rig.Message;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Topics;
import io.rowtail.rig.Worker;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * How long a commit takes to reach a consumer while a signal has 10 million rows of another table sent again, through a
 * real worker and broker with the settings in config/. The application commits 50 times a second.
 */
public final class IncrementalBench {
    private static final long COMMIT_INTERVAL_NANOS = 20_000_000;

    private IncrementalBench() {}

    public static void main(String[] arguments) throws Exception {
        try (Rig rig = new Rig(List.of("-Xms1g", "-Xmx2g", "-XX:+UseG1GC"))) {
            run(rig, rig.start(new Worker.Options("incremental")), Figures.size(10_000_000))
                    .print();
        }
    }

    static Figures run(Rig rig, Worker worker, int rows) throws Exception {
        Path file = rig.scratch().resolve("incremental.db");
        Map<String, String> settings = Rig.settings(file, "incremental", "snapshot.mode", "no_data");
        settings.putAll(Map.of(
                "signal.enabled.channels", "kafka",
                "signal.kafka.bootstrap.servers", rig.broker().address(),
                "notification.enabled.channels", "sink",
                "notification.sink.topic.name", "incremental.notes"));
        try (Connection database = DriverManager.getConnection("jdbc:sqlite:" + file);
                Statement sql = database.createStatement();
                Topics topics = rig.broker().topics("incremental\\.(live|notes)")) {
            sql.executeUpdate(Orders.create() + "DROP INDEX orders_state; CREATE TABLE live(written INTEGER);");
            sql.executeUpdate(Orders.fill(rows));
            try (Connector connector = worker.connector("incremental").create(settings)) {
                CompletableFuture<Void> end = new CompletableFuture<>();
                CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> write(sql, end));
                try {
                    topics.take();
                    // As for a table that has been sent before, its types are chosen by the time of the signal.
                    sql.executeUpdate("UPDATE orders SET total = 0 WHERE id = 1");
                    try (Topics orders = rig.broker().topics("incremental\\.orders")) {
                        orders.take();
                    }
                    return measure(rig, topics, rows);
                } finally {
                    end.complete(null);
                    writer.join();
                    connector.checkHealthy();
                }
            }
        }
    }

    /** Counts the commits that are made from the signal until the snapshot's end has arrived. */
    private static Figures measure(Rig rig, Topics topics, int rows) throws Exception {
        long start = NoWorkConnector.nowMicros();
        signal(rig);
        long end = Long.MAX_VALUE;
        List<Double> millis = new ArrayList<>();
        for (long written = 0; written < end; ) {
            Message message = topics.take();
            long now = NoWorkConnector.nowMicros();
            if (message.topic().endsWith("live")) {
                written = message.after().required("written").asLong();
                if (written >= start) {
                    millis.add((now - written) / 1000.0);
                }
            } else if (message.value().path("type").asText().equals("TABLE_SCAN_COMPLETED")) {
                end = now;
                if (message.value().at("/additional_data/total_rows_scanned").asInt() != rows) {
                    throw new IllegalStateException("Not all rows were sent: " + message);
                }
            }
        }
        Collections.sort(millis);
        Figures figures = new Figures();
        figures.add("%,d rows sent again, rows/s".formatted(rows), rows * 1e6 / (end - start));
        figures.add("commits meanwhile", millis.size());
        figures.add("commit to consumer, median ms", millis.get(millis.size() / 2));
        figures.add("commit to consumer, p99 ms", millis.get((int) Math.ceil(millis.size() * 0.99) - 1));
        figures.add("commit to consumer, longest ms", millis.get(millis.size() - 1));
        return figures;
    }

    private static void signal(Rig rig) throws Exception {
        String signal = "{\"type\": \"execute-snapshot\", \"data\": {\"data-collections\": [\"orders\"]}}";
        try (var producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", rig.broker().address()), new StringSerializer(), new StringSerializer())) {
            producer.send(new ProducerRecord<>("incremental-signal", "incremental", signal))
                    .get();
        }
    }

    private static void write(Statement sql, CompletableFuture<Void> end) {
        try {
            while (!end.isDone()) {
                sql.executeUpdate("INSERT INTO live VALUES (" + NoWorkConnector.nowMicros() + ")");
                LockSupport.parkNanos(COMMIT_INTERVAL_NANOS);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
