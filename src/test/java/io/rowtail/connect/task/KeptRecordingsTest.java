package io.rowtail.connect.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rowtail.capture.engine.Engine;
import io.rowtail.capture.engine.Subscriber;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.connect.TaskDriver;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.testing.FakeScheduler;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

public class KeptRecordingsTest {
    private final FakeScheduler clock = new FakeScheduler();
    private final KeptRecordings worker = new KeptRecordings(clock);
    private final KeptRecordings otherWorker = new KeptRecordings(clock);
    private ConnectorConfig config;
    private NamedDatabase database;
    private final Subscriber recording = new Subscriber(Engine.SHARED);
    private boolean released;

    /** What the end of a worker's process does. */
    public static void releaseAll() {
        KeptRecordings.WORKER.releaseAll();
    }

    @BeforeEach
    void open(@TempDir Path directory) throws SQLException {
        Path file = directory.resolve("app.db");
        try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + file);
                Statement statement = connection.createStatement()) {
            statement.execute("PRAGMA journal_mode = WAL");
        }
        config = new ConnectorConfig(
                TaskDriver.parse("topic.prefix=app", "database.path=" + file, "outage.follow.ms=300000"));
        database = config.databases().present().get(0);
        recording.record(file, new StoreOptions(config.local().store(database), 1 << 20, 0, false, warning -> {}));
    }

    @AfterEach
    void close() {
        recording.close();
    }

    @Test
    void aDeletedConnectorIsLetGoWithinAMinute() {
        keep(false);
        clock.advanceMillis(40_000);
        assertThat(recording.status()).isPresent();

        clock.advanceMillis(10_000);
        assertLetGo();
    }

    @Test
    void aConnectorOnAnotherWorkerKeepsItRecordedUntilTheLimitAndItsBeansAfterwards() {
        keep(false);
        for (int seconds = 0; seconds < 400; seconds += 20) {
            assertThat(recording.status().isPresent()).isEqualTo(seconds <= 300);
            long touchedAt = System.currentTimeMillis() + 1;
            await().pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> System.currentTimeMillis() > touchedAt);
            otherWorker.renew(config, database);
            clock.advanceMillis(20_000);
        }
        assertThat(released).isFalse();

        clock.advanceMillis(30_000);
        assertLetGo();
    }

    @Test
    void anOutageNeedsNoConnector() {
        keep(true);
        worker.renew(config, database);
        clock.advanceMillis(300_000);
        assertThat(recording.status()).isPresent();

        clock.advanceMillis(500);
        assertLetGo();
    }

    @Test
    void aTaskOnAnotherWorkerGetsTheStore() {
        keep(true);
        assertThat(otherWorker.take(config, database)).isEmpty();

        clock.advanceMillis(500);
        assertLetGo();
    }

    private void keep(boolean inOutage) {
        worker.keep(config, database, recording, inOutage, () -> released = true);
    }

    private void assertLetGo() {
        assertThat(recording.status()).isEmpty();
        assertThat(released).isTrue();
        assertThat(clock.isIdle()).isTrue();
        assertThat(config.local().store(database).getParent()).isDirectoryNotContaining("glob:**.held");
    }
}
