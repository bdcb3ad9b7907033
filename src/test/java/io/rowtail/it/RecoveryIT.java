package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rowtail.rig.Connector;
import io.rowtail.rig.Message;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Topics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.io.TempDir;

/** What an operator does through REST to a connector that has sent its snapshot. */
class RecoveryIT {
    private static final int LARGE_BYTES = 2_000_000;

    @TempDir
    Path directory;

    private AppDatabase database;
    private Connector connector;
    private Topics notes;

    @BeforeEach
    void sendSnapshot(TestInfo test) throws IOException, SQLException {
        String name = test.getTestMethod().orElseThrow().getName();
        database = AppDatabase.create(
                directory.resolve("app.db"),
                "CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT); INSERT INTO notes VALUES (1, 'a')");
        notes = Rig.shared().broker().topics(name + "\\.notes");
        connector = Rig.shared().worker().connector(name).create(Rig.settings(database.path(), name));
        assertThat(notes.take().summary()).isEqualTo("r {id:1} null {id:1,body:a}");
    }

    @AfterEach
    void close() throws SQLException {
        connector.close();
        notes.close();
        database.close();
    }

    @Test
    void resetOffsetsStartAfresh() throws SQLException {
        connector.stop();
        database.execute("UPDATE notes SET body = 'b'");
        connector.resetOffsets();
        connector.resume();
        assertStartsAfresh();
    }

    @Test
    void alteredOffsetsAreCheckedAndThenUsed() throws SQLException {
        connector.stop();
        JsonNode saved = connector.offsets();
        JsonNode malformed = saved.deepCopy();
        ((ObjectNode) malformed.required(0).required("offset")).put("frame", "seven");
        assertThatThrownBy(() -> connector.alterOffsets(malformed))
                .isInstanceOf(Connector.RefusedException.class)
                .hasMessageContaining("frame");
        assertThat((Object) connector.offsets()).isEqualTo(saved);

        connector.resetOffsets();
        assertThat(connector.offsets()).isEmpty();
        connector.alterOffsets(saved);
        database.execute("UPDATE notes SET body = 'b'");
        connector.resume();

        assertThat(notes.take().summary()).isEqualTo("u {id:1} {id:1,body:a} {id:1,body:b}");
    }

    @Test
    void lostStoreFailsUntilASnapshotIsAllowed() throws IOException, SQLException {
        connector.stop();
        Files.move(directory.resolve(".app.db-rowtail"), directory.resolve("lost"));
        database.execute("UPDATE notes SET body = 'b'");

        assertThat(connector.resumeAndFail()).contains(".app.db-rowtail", "when_needed");
        assertThat(notes.takeRest()).isEmpty();

        connector.change(Map.of("snapshot.mode", "when_needed"));
        assertStartsAfresh();
    }

    @Test
    void largeRowArrivesOnceTheLimitsAreRaised()
            throws SQLException, IOException, InterruptedException, ExecutionException {
        failOnLargeRow();

        String limit = Integer.toString(2 * LARGE_BYTES);
        try (Admin admin = Rig.shared().broker().admin()) {
            ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, connector.name() + ".notes");
            AlterConfigOp raise =
                    new AlterConfigOp(new ConfigEntry("max.message.bytes", limit), AlterConfigOp.OpType.SET);
            admin.incrementalAlterConfigs(Map.of(topic, List.of(raise))).all().get();
        }
        connector.change(Map.of("producer.override.max.request.size", limit));

        assertThat(takeLargeRow().after().path("body").asText()).hasSize(LARGE_BYTES);
    }

    @Test
    void largeRowArrivesOnceItsColumnIsTruncated() throws SQLException {
        failOnLargeRow();
        connector.change(Map.of("column.truncate.to.5.chars", "notes.body"));
        assertThat(takeLargeRow().after().path("body").asText()).isEqualTo("zzzzz");
    }

    private void assertStartsAfresh() throws SQLException {
        assertThat(notes.take().summary()).isEqualTo("r {id:1} null {id:1,body:b}");
        database.execute("INSERT INTO notes VALUES (2, 'c')");
        assertThat(notes.take().summary()).isEqualTo("c {id:2} null {id:2,body:c}");
    }

    private void failOnLargeRow() throws SQLException {
        database.execute("INSERT INTO notes VALUES (2, 'b'), (3, printf('%.*c', " + LARGE_BYTES + ", 'z')), (4, 'd')");
        assertThat(connector.awaitFailure())
                .contains("notes", "body", "max.request.size")
                .doesNotContain("zzzzz");
        database.execute("INSERT INTO notes VALUES (5, 'e')");
    }

    /** Checks that the rows around it came too. Those before it may repeat, as after any failure. */
    private Message takeLargeRow() {
        Message message = notes.take();
        boolean sawRowBefore = false;
        while (message.key().path("id").asInt() < 3) {
            sawRowBefore |= message.summary().equals("c {id:2} null {id:2,body:b}");
            message = notes.take();
        }
        assertThat(sawRowBefore).isTrue();
        assertThat(message.key().path("id").asInt()).isEqualTo(3);
        assertThat(notes.summaries(2)).containsExactly("c {id:4} null {id:4,body:d}", "c {id:5} null {id:5,body:e}");
        return message;
    }
}
