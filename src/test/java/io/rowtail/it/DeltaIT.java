package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.Assumptions.assumingThat;

import io.rowtail.connect.DeltaExpander;
import io.rowtail.rig.Connector;
import io.rowtail.rig.Postgres;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Topics;
import io.rowtail.rig.Worker;
import io.rowtail.threephase.ThreePhase;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** delta.columns on a real worker: in both capture modes through a kill -9, and before consumers that do not know it. */
class DeltaIT {
    private static final String TABLE = "CREATE TABLE docs (id INTEGER PRIMARY KEY, body TEXT)";
    private static final int ROWS = 50;

    /** Null if it is not installed. */
    @AutoClose
    static Postgres postgres;

    private final Map<Long, String> expected = new TreeMap<>();
    private final Random random = new Random(1);

    @BeforeAll
    static void startPostgres() throws IOException {
        postgres = Postgres.isInstalled() ? Rig.shared().startPostgres() : null;
    }

    @Test
    void expandedRecordsMirrorBothDatabasesThroughAKill(@TempDir Path directory) throws IOException, SQLException {
        Worker worker = Rig.shared().worker();
        try (AppDatabase wal = AppDatabase.create(directory.resolve("wal.db"), TABLE);
                AppDatabase phased = AppDatabase.create(directory.resolve("phased.db"), TABLE);
                Consumer walConsumer = new Consumer("deltawal");
                Consumer phasedConsumer = new Consumer("deltaphased")) {
            ThreePhase.setup(phased.path(), "docs");
            phased.execute("PRAGMA busy_timeout = 5000");
            List<Consumer> consumers = List.of(walConsumer, phasedConsumer);
            write(wal, phased);
            try (Connector first = deploy(worker, "deltawal", wal, "wal");
                    Connector second = deploy(worker, "deltaphased", phased, "three-phase");
                    Connector sink = postgres == null ? null : deployExpandingSink(worker)) {
                consumers.forEach(consumer -> consumer.readUntil(expected));
                write(wal, phased);
                consumers.forEach(consumer -> consumer.readUntil(expected));

                assertThat(consumers).as("the kill falls between deltas").allMatch(consumer -> consumer.deltas > 0);
                assumingThat(sink != null, () -> {
                    awaitPostgres(sink);
                    awaitCommits(sink);
                });
                worker.kill();
                write(wal, phased);
                worker.start();
                write(wal, phased);

                consumers.forEach(consumer -> consumer.readUntil(expected));
                await().atMost(Rig.PATIENCE)
                        .until(
                                () -> AppDatabase.rows(
                                        phased.connection(), "SELECT id FROM docs WHERE phase < 2 OR deleted"),
                                List::isEmpty);
                assumingThat(sink != null, () -> awaitPostgres(sink));
                first.checkHealthy();
                second.checkHealthy();
            }
            assertThat(consumers)
                    .allSatisfy(consumer -> assertThat(consumer.deltas).isGreaterThan(50));
        }
    }

    @Test
    void debeziumsSinkAndTransformStopAtADelta(@TempDir Path directory) throws IOException, SQLException {
        assumeTrue(Postgres.isInstalled(), Postgres.MISSING);
        Worker worker = Rig.shared().worker();
        String body = "long ".repeat(99);
        try (Connection replica = postgres.connect();
                AppDatabase database = AppDatabase.create(
                        directory.resolve("app.db"), TABLE + "; INSERT INTO docs VALUES (1, '" + body + "')")) {
            Map<String, String> flat = Project.documentedSettings("flat");
            flat.putAll(Rig.settings(database.path(), "deltaflat", "delta.columns", "docs.body"));
            Map<String, String> jdbc = sinkSettings("deltasink\\.docs");
            try (Connector source = deploy(worker, "deltasink", database, "wal");
                    Connector unwrapped = worker.connector("deltaflat").create(flat);
                    Topics flatRows = Rig.shared().broker().topics("deltaflat\\.docs");
                    Connector sink = worker.connector("deltapostgres").create(jdbc)) {
                assertThat(flatRows.take().value().path("body").asText()).isEqualTo(body);
                await().atMost(Rig.PATIENCE)
                        .ignoreExceptionsInstanceOf(SQLException.class)
                        .until(() -> !AppDatabase.rows(replica, "SELECT id FROM docs")
                                .isEmpty());

                database.execute("UPDATE docs SET body = body || '!'");

                assertThat(unwrapped.awaitFailure()).contains("Unknown field: after");
                assertThat(sink.awaitFailure()).contains("after is not a valid field name");
                assertThat(AppDatabase.rows(replica, "SELECT id, body FROM docs"))
                        .containsExactly(List.of("1", body));
                source.checkHealthy();
            }
        }
    }

    private static Connector deploy(Worker worker, String name, AppDatabase database, String mode) throws IOException {
        return worker.connector(name)
                .create(Rig.settings(database.path(), name, "capture.mode", mode, "delta.columns", "docs.body"));
    }

    private static Map<String, String> sinkSettings(String topics) throws IOException {
        Map<String, String> settings = Project.documentedSettings("postgres");
        settings.put("connection.url", postgres.url());
        settings.put("connection.username", Postgres.USER);
        settings.put("connection.password", postgres.password());
        settings.put("topics.regex", topics);
        return settings;
    }

    private static Connector deployExpandingSink(Worker worker) throws IOException {
        Map<String, String> settings = sinkSettings("delta(wal|phased)\\.docs");
        settings.put("collection.name.format", "${source.name}");
        settings.put("transforms", "expand");
        settings.put("transforms.expand.type", "io.rowtail.connect.ExpandDeltas");
        settings.put(
                "transforms.expand.consumer.bootstrap.servers",
                Rig.shared().broker().address());
        // The killed consumer would keep its partitions for 45 seconds.
        settings.put("consumer.override.group.instance.id", "expanding");
        return worker.connector("deltaexpanding").create(settings);
    }

    private void awaitPostgres(Connector sink) throws SQLException {
        List<List<String>> rows = expected.entrySet().stream()
                .map(row -> List.of(row.getKey().toString(), row.getValue()))
                .toList();
        try (Connection replica = postgres.connect()) {
            for (String table : List.of("deltawal", "deltaphased")) {
                await().atMost(Rig.PATIENCE)
                        .ignoreExceptionsInstanceOf(SQLException.class)
                        .until(() -> rows.equals(
                                AppDatabase.rows(replica, "SELECT id, body FROM " + table + " ORDER BY id")));
            }
        }
        sink.checkHealthy();
    }

    /** So that the sink resumes behind the whole values that its next deltas change. */
    private static void awaitCommits(Connector sink) {
        await().atMost(Rig.PATIENCE)
                .until(() -> sink.offsets().findValues("kafka_offset").stream()
                                .filter(offset -> offset.asLong() >= ROWS)
                                .count()
                        == 2);
    }

    /** Edits most rows a little, and inserts or deletes the others. */
    private void write(AppDatabase wal, AppDatabase phased) throws SQLException {
        for (long id = 0; id < ROWS; id++) {
            if (random.nextInt(10) == 0) {
                expected.remove(id);
                wal.execute("DELETE FROM docs WHERE id = " + id);
                phased.execute("REPLACE INTO docs (id, deleted) VALUES (%d, 1)".formatted(id));
            } else {
                String old = expected.getOrDefault(id, "é %d ".formatted(id).repeat(1000));
                String body = new StringBuilder(old)
                        .insert(random.nextInt(old.length()), random.nextLong())
                        .toString();
                expected.put(id, body);
                for (AppDatabase database : List.of(wal, phased)) {
                    database.execute("REPLACE INTO docs (id, body) VALUES (%d, '%s')".formatted(id, body));
                }
            }
        }
    }

    /** Reads as the example in docs/three-phase.md does. */
    private static final class Consumer implements AutoCloseable {
        private final Topics topic;
        private final JsonConverter json = new JsonConverter();
        private final DeltaExpander expander = new DeltaExpander(new HashMap<>());
        private final Map<Long, String> rows = new TreeMap<>();
        private int deltas;

        Consumer(String prefix) throws IOException {
            topic = Rig.shared().broker().topics(prefix + "\\.docs");
            json.configure(Map.of(), false);
        }

        void readUntil(Map<Long, String> goal) {
            while (!rows.equals(goal)) {
                ConsumerRecord<byte[], byte[]> record = topic.takeRecord();
                Struct key = (Struct)
                        json.toConnectData(record.topic(), record.key()).value();
                Struct value = (Struct)
                        json.toConnectData(record.topic(), record.value()).value();
                expander.expand(key, value).ifPresent(envelope -> {
                    Struct after = envelope.getStruct("after");
                    rows.compute(key.getInt64("id"), (id, old) -> after == null ? null : after.getString("body"));
                });
                deltas += value != null && value.get("op").equals("p") ? 1 : 0;
            }
        }

        @Override
        public void close() {
            topic.close();
        }
    }
}
