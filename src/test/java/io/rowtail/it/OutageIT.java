package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rowtail.rig.Broker;
import io.rowtail.rig.Connector;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Topics;
import io.rowtail.rig.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A flat-out writer with no busy timeout, while nothing can be delivered. */
class OutageIT {
    /** Each writes a 4 KiB page, so a WAL that could not reset would reach 160 MB. */
    private static final int COMMITS = 40_000;

    private static final long MAX_WAL_BYTES = 64 << 20;
    private static final String COUNTER =
            "CREATE TABLE counter (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO counter VALUES (1, 0)";

    @TempDir
    Path directory;

    @Test
    void pausedTaskHarmsNothingAndMissesNoCommit() throws IOException, SQLException {
        try (AppDatabase database = AppDatabase.create(directory.resolve("app.db"), COUNTER);
                Connector connector = Rig.shared().worker().connector("paused").create(settings(database, "paused"));
                Topics counter = Rig.shared().broker().topics("paused\\.counter")) {
            assertThat(counter.take().op()).isEqualTo("r");

            connector.pause();
            writeFlatOut(database);
            assertThat(counter.takeRest()).isEmpty();
            connector.resume();

            assertEveryCommitArrivesSingly(counter, COMMITS);
        }
    }

    @Test
    void brokerOutageHarmsNothingAndMissesNoCommit() throws IOException, SQLException {
        Worker worker = Rig.shared().worker();
        Broker broker = Rig.shared().broker();
        try (AppDatabase database = AppDatabase.create(directory.resolve("app.db"), COUNTER);
                Connector connector = worker.connector("outage").create(settings(database, "outage"));
                Topics counter = broker.topics("outage\\.counter")) {
            assertThat(counter.take().op()).isEqualTo("r");
            await().atMost(Rig.PATIENCE).until(() -> !connector.offsets().isEmpty());

            int logged = worker.log().length();
            broker.stop();
            try {
                // These records are still in the producer when the task is stopped.
                writeFlatOut(database);
                // A worker that has lost its broker stops its tasks within seconds. Capture has to go on all the same.
                await().atMost(Rig.PATIENCE)
                        .until(() ->
                                worker.log().indexOf("clientId=connector-producer-outage-0] Closing", logged) >= 0);
                writeFlatOut(database);
            } finally {
                broker.start();
            }

            assertEveryCommitArrivesSingly(counter, 2 * COMMITS);
        }
    }

    private static Map<String, String> settings(AppDatabase database, String prefix) throws IOException {
        return Rig.settings(
                database.path(),
                prefix,
                "value.converter",
                "org.apache.kafka.connect.json.JsonConverter",
                "value.converter.schemas.enable",
                "false");
    }

    private static void writeFlatOut(AppDatabase database) throws IOException, SQLException {
        try (PreparedStatement increment = database.connection().prepareStatement("UPDATE counter SET n = n + 1")) {
            for (int commit = 0; commit < COMMITS; commit++) {
                increment.executeUpdate();
            }
        }
        // SQLite never shrinks the file, so this is the largest that it has been.
        assertThat(Files.size(Path.of(database.path() + "-wal"))).isLessThan(MAX_WAL_BYTES);
    }

    private static void assertEveryCommitArrivesSingly(Topics counter, int commits) {
        for (int n = 1; n <= commits; n++) {
            assertThat(counter.take().summary()).isEqualTo("u {id:1} {id:1,n:%d} {id:1,n:%d}", n - 1, n);
        }
    }
}
