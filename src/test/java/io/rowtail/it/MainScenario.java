package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.rowtail.rig.Connector;
import io.rowtail.rig.Message;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Topics;
import java.nio.file.Path;

/** Snapshot, insert, update, delete, tombstone and a resume, wherever the broker, worker and application run. */
final class MainScenario {
    interface Deployment {
        String bootstrapServers() throws Exception;

        String workerUrl();

        /** A file that does not exist yet, as the worker names it. */
        Path database();

        /** Its connection may stay open until {@link #startWorker}. A brief one can be missed, which merges its commits. */
        void execute(String script) throws Exception;

        void stopWorker() throws Exception;

        void startWorker() throws Exception;
    }

    private MainScenario() {}

    static void run(String name, Deployment deployment) throws Exception {
        deployment.execute("""
                PRAGMA journal_mode = WAL;
                CREATE TABLE users (id INTEGER PRIMARY KEY, plan TEXT);
                INSERT INTO users VALUES (1, 'free'), (2, 'free');
                """);
        try (Connector connector =
                        new Connector(deployment.workerUrl(), name).create(Rig.settings(deployment.database(), name));
                Topics users = new Topics(deployment.bootstrapServers(), name + "\\.users")) {
            assertThat(users.summaries(2))
                    .containsExactly("r {id:1} null {id:1,plan:free}", "r {id:2} null {id:2,plan:free}");

            deployment.execute("""
                    INSERT INTO users VALUES (3, 'pro');
                    BEGIN; INSERT INTO users VALUES (99, 'never'); ROLLBACK;
                    UPDATE users SET plan = 'pro' WHERE id = 1;
                    DELETE FROM users WHERE id = 2;
                    """);
            Message insert = users.take();
            assertThat(insert.summary()).isEqualTo("c {id:3} null {id:3,plan:pro}");
            assertThat(insert.source().path("table").asText()).isEqualTo("users");
            assertThat(insert.source().path("frame").asLong()).isPositive();
            assertThat(users.summaries(3))
                    .containsExactly(
                            "u {id:1} {id:1,plan:free} {id:1,plan:pro}",
                            "d {id:2} {id:2,plan:free} null",
                            "tombstone {id:2}");

            // With the worker gone, this connection is the last, and closing it deletes the WAL.
            deployment.stopWorker();
            deployment.execute("DELETE FROM users WHERE id = 1; UPDATE users SET plan = 'team' WHERE id = 3;");
            deployment.startWorker();
            Message delete = users.take();
            assertThat(delete.summary()).isEqualTo("d {id:1} {id:1,plan:pro} null");
            assertThat(delete.source().path("catchup").asBoolean()).isTrue();
            assertThat(users.summaries(2))
                    .containsExactly("tombstone {id:1}", "u {id:3} {id:3,plan:pro} {id:3,plan:team}");

            deployment.execute("INSERT INTO users VALUES (4, NULL);");
            assertThat(users.take().summary()).isEqualTo("c {id:4} null {id:4,plan:null}");

            JsonNode offset = connector.offsets().path(0).path("offset");
            assertThat(offset.fieldNames()).toIterable().contains("salt1", "salt2", "frame");
        }
    }
}
