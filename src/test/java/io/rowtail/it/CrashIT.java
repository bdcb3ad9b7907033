package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rowtail.rig.Connector;
import io.rowtail.rig.Message;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Topics;
import io.rowtail.rig.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A worker gets kill -9 in the middle of its snapshot, and twice more while it streams, all under load. */
class CrashIT {
    private static final int SNAPSHOT_ROWS = 10_000;
    /** At this rate the snapshot would take minutes, so the first kill cannot come too late. */
    private static final int SNAPSHOT_BYTES_PER_SECOND = 100_000;

    private static final int KILLS_WHILE_STREAMING = 2;

    @TempDir
    Path directory;

    @Test
    void atLeastOnceLosesNothingAndRepeatsIdentically() throws IOException, SQLException {
        Path database = directory.resolve("app.db");
        Worker worker = Rig.shared().worker();
        try (Load load = new Load();
                Mirror mirror = new Mirror(load, "crash")) {
            load.add(database, SNAPSHOT_ROWS);
            try (Connector connector = worker.connector("crash")) {
                // The quota that slows the snapshot counts bytes as they are sent.
                Map<String, String> settings =
                        Rig.settings(database, "crash", "producer.override.compression.type", "none");
                killInSnapshot(worker, List.of(settings), List.of(mirror));
                killWhileStreaming(worker, load, List.of(mirror));
                connector.checkHealthy();
            }
            assertThat(mirror.repeats())
                    .as("events that the kills made it send again")
                    .isPositive();
        }
    }

    @Test
    void exactlyOnceRepeatsNothingWithEitherBoundary() throws IOException, SQLException {
        Path database = directory.resolve("app.db");
        try (Worker worker = Rig.shared()
                        .start(new Worker.Options("once").impatient().exactlyOnce());
                Load load = new Load();
                Mirror poll = new Mirror(load, "poll");
                Mirror connector = new Mirror(load, "connector")) {
            load.add(database, SNAPSHOT_ROWS);
            List<Map<String, String>> connectors = new ArrayList<>();
            for (String boundary : List.of("poll", "connector")) {
                Map<String, String> settings = Project.documentedSettings("once");
                settings.put("database.path", database.toString());
                settings.put("topic.prefix", boundary);
                settings.put("transaction.boundary", boundary);
                settings.put("heartbeat.interval.ms", "100");
                // Smaller than a catch-up, so that polls end inside SQLite's transactions.
                settings.put("max.batch.size", "200");
                connectors.add(settings);
            }

            killInSnapshot(worker, connectors, List.of(poll, connector));
            killWhileStreaming(worker, load, List.of(poll, connector));

            assertThat(poll.repeats()).isZero();
            assertThat(connector.repeats()).isZero();
            assertThat(poll.splitTransactions()).isPositive();
            assertThat(connector.splitTransactions()).isZero();

            for (String boundary : List.of("poll", "connector", "interval")) {
                goOnWhileEveryRecordIsDropped(worker, boundary);
            }
            killInSignalAndRemoval(worker);
        }
    }

    /** One filtered tenant is being sent again, and another's rows are being deleted. */
    private void killInSignalAndRemoval(Worker worker) throws IOException, SQLException {
        Path tenants = Files.createDirectory(directory.resolve("tenants"));
        for (String tenant : List.of("kept.db", "gone.db")) {
            AppDatabase.create(tenants.resolve(tenant), """
                            CREATE TABLE t (id INTEGER PRIMARY KEY);
                            WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 3000) INSERT INTO t SELECT i FROM n""").close();
        }
        Set<String> expected = new HashSet<>();
        for (int id = 2; id <= 3000; id += 2) {
            expected.addAll(List.of("r kept.db " + id, "d gone.db " + id));
        }
        String broker = Rig.shared().broker().address();
        Map<String, String> settings = Project.documentedSettings("once");
        settings.remove("database.path");
        settings.putAll(Map.of(
                "database.glob", tenants + "/*.db",
                "topic.prefix", "leaving",
                "row.filter.t", "id % 2 = 0",
                "database.removed.mode", "delete",
                "database.removed.delay.ms", "0",
                "tombstones.on.delete", "false",
                "signal.enabled.channels", "kafka",
                "signal.kafka.bootstrap.servers", broker,
                "max.batch.size", "50",
                "producer.override.compression.type", "none"));
        try (Topics rows = Rig.shared().broker().topics("leaving\\.t");
                Connector connector = worker.connector("leaving").create(settings);
                Producer<String, String> signals = new KafkaProducer<>(
                        Map.of("bootstrap.servers", broker), new StringSerializer(), new StringSerializer())) {
            rows.take(expected.size());
            List<Message> sent = new ArrayList<>();
            try (ProducerQuota slow = new ProducerQuota(SNAPSHOT_BYTES_PER_SECOND, List.of("leaving"))) {
                Files.delete(tenants.resolve("gone.db"));
                sent.add(rows.take());
                var unused = signals.send(new ProducerRecord<>("leaving-signal", "leaving", """
                        {"type": "execute-snapshot", "data": {"data-collections": ["t"], "databases": ["kept.db"]}}"""));
                while (!sent.get(sent.size() - 1).op().equals("r")) {
                    sent.add(rows.take());
                }
                worker.kill();
            }
            sent.addAll(rows.takeRest());
            assertThat(sent).as("what was sent before the kill").hasSizeLessThan(expected.size());
            worker.start();
            sent.addAll(rows.take(expected.size() - sent.size()));
            await().atMost(Rig.PATIENCE).until(() -> Files.notExists(tenants.resolve(".gone.db-rowtail")));
            sent.addAll(rows.takeRest());

            assertThat(sent)
                    .map(row -> row.op() + " " + row.key().path("_db").asText() + " "
                            + row.key().path("id"))
                    .hasSameSizeAs(expected)
                    .containsAll(expected);
            connector.checkHealthy();
        }
    }

    /** No Kafka transaction is ever opened, so the worker reports nothing. This shares the worker, to save its start. */
    private void goOnWhileEveryRecordIsDropped(Worker worker, String boundary) throws IOException, SQLException {
        String name = "dropped-" + boundary;
        try (AppDatabase database = AppDatabase.create(
                        directory.resolve(name + ".db"),
                        "CREATE TABLE t (id INTEGER, phase DEFAULT 0, deleted DEFAULT 0, PRIMARY KEY (id, phase)); INSERT INTO t VALUES (1, 0, 0)");
                Connector connector = worker.connector(name)
                        .create(Rig.settings(
                                database.path(),
                                name,
                                "capture.mode",
                                "three-phase",
                                "transaction.boundary",
                                boundary,
                                "transforms",
                                "all",
                                "transforms.all.type",
                                "org.apache.kafka.connect.transforms.Filter"))) {
            await().atMost(Rig.PATIENCE)
                    .ignoreExceptionsInstanceOf(SQLException.class)
                    .until(() -> AppDatabase.rows(database.connection(), "SELECT phase FROM t")
                            .equals(List.of(List.of("2"))));
            assertThat(connector.offsets()).isEmpty();
        }
    }

    /** Starts the connectors, each named by its topic prefix. */
    private static void killInSnapshot(Worker worker, List<Map<String, String>> connectors, List<Mirror> mirrors)
            throws IOException {
        List<String> names = connectors.stream()
                .map(settings -> settings.get("topic.prefix"))
                .toList();
        try (ProducerQuota slow = new ProducerQuota(SNAPSHOT_BYTES_PER_SECOND, names)) {
            connectors.forEach(
                    settings -> worker.connector(settings.get("topic.prefix")).submit(settings));
            mirrors.forEach(Mirror::awaitFirstRows);
            worker.kill();
        }
        for (Mirror mirror : mirrors) {
            assertThat(mirror.snapshotMarks())
                    .as("a snapshot without its last row")
                    .containsExactly("true");
        }
        worker.start();
    }

    private static void killWhileStreaming(Worker worker, Load load, List<Mirror> mirrors)
            throws IOException, SQLException {
        mirrors.forEach(Mirror::awaitFreshCommits);
        for (int kill = 0; kill < KILLS_WHILE_STREAMING; kill++) {
            worker.kill();
            worker.start();
            mirrors.forEach(Mirror::awaitFreshCommits);
        }
        load.finish();
        for (Mirror mirror : mirrors) {
            mirror.assertComplete();
        }
    }
}
