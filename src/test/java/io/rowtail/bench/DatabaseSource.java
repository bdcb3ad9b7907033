package io.rowtail.bench;

import io.rowtail.bench.KafkaTrial.Result;
import io.rowtail.rig.AgentServer;
import io.rowtail.rig.Connector;
import io.rowtail.rig.Postgres;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Server;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A connector on a real database. SQLite and PostgreSQL get the same rows, and both sync each commit. */
final class DatabaseSource implements KafkaSource, AutoCloseable {
    private static final int PAYLOAD_BYTES = 120;
    private static final int ROWS_PER_COMMIT = 100;

    private final KafkaTrial trial;
    private final Connection connection;
    private Map<String, String> settings;
    private final SplittableRandom random = new SplittableRandom(1);

    private Connector connector;

    /** Every id has the same number of digits. */
    private long nextId = 1_000_000;

    private DatabaseSource(KafkaTrial trial, Connection connection, String schema, Map<String, String> settings)
            throws SQLException {
        this.trial = trial;
        this.connection = connection;
        this.settings = settings;
        try (Statement statement = connection.createStatement()) {
            statement.executeUpdate(schema);
        }
        connection.setAutoCommit(false);
    }

    static DatabaseSource rowtail(KafkaTrial trial, Path database) throws IOException, SQLException {
        Map<String, String> settings = Rig.settings(database, trial.name() + ".public");
        return new DatabaseSource(trial, DriverManager.getConnection("jdbc:sqlite:" + database), """
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = FULL;
                CREATE TABLE events (id INTEGER PRIMARY KEY, kind TEXT, payload BLOB, written INTEGER)
                """, settings);
    }

    static DatabaseSource debezium(KafkaTrial trial, Postgres postgres) throws SQLException {
        return new DatabaseSource(
                trial,
                postgres.connect(),
                """
                CREATE TABLE events (id bigint PRIMARY KEY, kind text, payload bytea, written bigint);
                ALTER TABLE events REPLICA IDENTITY FULL
                """,
                Map.of(
                        "connector.class",
                        "io.debezium.connector.postgresql.PostgresConnector",
                        "plugin.name",
                        "pgoutput",
                        "database.hostname",
                        Server.HOST,
                        "database.port",
                        Integer.toString(postgres.port()),
                        "database.user",
                        Postgres.USER,
                        "database.password",
                        postgres.password(),
                        "database.dbname",
                        "postgres",
                        "topic.prefix",
                        trial.name(),
                        // Rowtail sends no headers, and the records should be of a size.
                        "extended.headers.enabled",
                        "false"));
    }

    void readFrom(AgentServer agent) {
        settings = agent.serve(settings);
    }

    @Override
    public Result snapshot(int rows) throws Exception {
        commit(rows);
        connector = trial.deploy(settings);
        return trial.rate(rows, "r");
    }

    @Override
    public Result backlog(int rows) throws Exception {
        awaitStreaming();
        connector.pause();
        for (int remaining = rows; remaining > 0; remaining -= ROWS_PER_COMMIT) {
            commit(Math.min(remaining, ROWS_PER_COMMIT));
        }
        connector.resume();
        return trial.rate(rows, "c");
    }

    @Override
    public Result latency(int commits) throws Exception {
        FutureTask<Void> writer = new FutureTask<>(() -> {
            long due = System.nanoTime();
            for (int commit = -KafkaTrial.WARM_UP_COMMITS; commit < commits; commit++) {
                due += TimeUnit.MILLISECONDS.toNanos(KafkaTrial.COMMIT_INTERVAL_MILLIS);
                TimeUnit.NANOSECONDS.sleep(due - System.nanoTime());
                commit(1);
            }
            return null;
        });
        new Thread(writer).start();
        Result result = trial.latency(commits);
        writer.get();
        return result;
    }

    /** The record of one inserted row. */
    ConsumerRecord<byte[], byte[]> sample() throws SQLException {
        commit(1);
        trial.deploy(settings);
        trial.take();
        return awaitStreaming();
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }

    private ConsumerRecord<byte[], byte[]> awaitStreaming() throws SQLException {
        commit(1);
        return trial.take();
    }

    private void commit(int rows) throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO events VALUES (?, ?, ?, ?)")) {
            for (int row = 0; row < rows; row++, nextId++) {
                byte[] payload = new byte[PAYLOAD_BYTES];
                random.nextBytes(payload);
                insert.setLong(1, nextId);
                insert.setString(2, "kind-" + nextId % 10);
                insert.setBytes(3, payload);
                insert.setLong(4, NoWorkConnector.nowMicros());
                insert.addBatch();
            }
            insert.executeBatch();
        }
        connection.commit();
    }
}
