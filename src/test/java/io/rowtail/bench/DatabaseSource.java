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
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A connector on a real database. SQLite and PostgreSQL get the same rows, and both sync each commit. */
final class DatabaseSource implements KafkaSource, AutoCloseable {
    private static final int PAYLOAD_BYTES = 120;
    private static final int ROWS_PER_COMMIT = 100;

    private static final int BASIC_COLUMNS = 4;
    private static final List<String> FURTHER_TYPES = List.of("bigint", "text", "double precision");

    /** Every id has the same number of digits. */
    private static final long FIRST_ID = 1_000_000;

    private final KafkaTrial trial;
    private final int columns;
    private final Connection connection;
    private Map<String, String> settings;
    private final SplittableRandom random = new SplittableRandom(1);

    private Connector connector;

    private long nextId = FIRST_ID;

    private DatabaseSource(
            KafkaTrial trial, int columns, Connection connection, String schema, Map<String, String> settings)
            throws SQLException {
        this.trial = trial;
        this.columns = columns;
        this.connection = connection;
        this.settings = settings;
        try (Statement statement = connection.createStatement()) {
            statement.executeUpdate(schema);
            for (int i = BASIC_COLUMNS; i < columns; i++) {
                statement.executeUpdate("ALTER TABLE events ADD column_%d %s".formatted(i, FURTHER_TYPES.get(i % 3)));
            }
        }
        connection.setAutoCommit(false);
    }

    static DatabaseSource rowtail(KafkaTrial trial, int columns, Path database) throws IOException, SQLException {
        Map<String, String> settings = Rig.settings(database, trial.name() + ".public");
        return new DatabaseSource(
                trial, columns, DriverManager.getConnection("jdbc:sqlite:" + database), """
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = FULL;
                CREATE TABLE events (id INTEGER PRIMARY KEY, kind TEXT, payload BLOB, written INTEGER)
                """, settings);
    }

    static DatabaseSource debezium(KafkaTrial trial, int columns, Postgres postgres) throws SQLException {
        return new DatabaseSource(
                trial,
                columns,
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
    public Result latency(int warmUp, int commits) throws Exception {
        FutureTask<Void> writer = new FutureTask<>(() -> {
            long due = System.nanoTime();
            for (int commit = -warmUp; commit < commits; commit++) {
                due += TimeUnit.MILLISECONDS.toNanos(KafkaTrial.COMMIT_INTERVAL_MILLIS);
                TimeUnit.NANOSECONDS.sleep(due - System.nanoTime());
                commit(1);
            }
            return null;
        });
        new Thread(writer).start();
        Result result = trial.latency(warmUp, commits);
        writer.get();
        return result;
    }

    @Override
    public Result updates(int rows) throws Exception {
        connector.pause();
        try (PreparedStatement update =
                connection.prepareStatement("UPDATE events SET written = ? WHERE id >= ? AND id < ?")) {
            for (int row = 0; row < rows; row += ROWS_PER_COMMIT) {
                update.setLong(1, NoWorkConnector.nowMicros());
                update.setLong(2, FIRST_ID + row);
                update.setLong(3, FIRST_ID + Math.min(rows, row + ROWS_PER_COMMIT));
                update.executeUpdate();
                connection.commit();
            }
        }
        connector.resume();
        return trial.rate(rows, "u");
    }

    /** The record of one inserted row. */
    ConsumerRecord<byte[], byte[]> sample() throws SQLException {
        commit(1);
        connector = trial.deploy(settings);
        trial.take();
        return awaitStreaming();
    }

    @Override
    public void close() throws SQLException {
        if (connector != null) {
            connector.close();
        }
        connection.close();
    }

    private ConsumerRecord<byte[], byte[]> awaitStreaming() throws SQLException {
        commit(1);
        return trial.take();
    }

    private void commit(int rows) throws SQLException {
        try (PreparedStatement insert =
                connection.prepareStatement("INSERT INTO events VALUES (?" + ", ?".repeat(columns - 1) + ")")) {
            for (int row = 0; row < rows; row++, nextId++) {
                byte[] payload = new byte[PAYLOAD_BYTES];
                random.nextBytes(payload);
                insert.setLong(1, nextId);
                insert.setString(2, "kind-" + nextId % 10);
                insert.setBytes(3, payload);
                insert.setLong(4, NoWorkConnector.nowMicros());
                for (int i = BASIC_COLUMNS; i < columns; i++) {
                    long number = random.nextLong(1_000_000);
                    insert.setObject(
                            i + 1,
                            List.of(number, "text-" + number, number / 100.0).get(i % 3));
                }
                insert.addBatch();
            }
            insert.executeBatch();
        }
        connection.commit();
    }
}
