package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.rig.Connector;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Worker;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A worker gets kill -9 once its snapshot has begun to arrive, and twice more while it streams, all under load. */
class CrashIT {
    private static final int SNAPSHOT_ROWS = 10_000;
    private static final int KILLS = 3;

    @TempDir
    Path directory;

    @Test
    void atLeastOnceLosesNothingAndRepeatsIdentically() throws IOException, SQLException {
        Path database = directory.resolve("app.db");
        Worker worker = Rig.shared().worker();
        try (Load load = new Load();
                Mirror mirror = new Mirror(load, "crash")) {
            load.add(database, SNAPSHOT_ROWS);
            try (Connector connector = worker.connector("crash").submit(Rig.settings(database, "crash"))) {
                killRepeatedly(worker, load, List.of(mirror));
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
            for (String boundary : List.of("poll", "connector")) {
                Map<String, String> settings = Project.documentedSettings("once");
                settings.put("database.path", database.toString());
                settings.put("topic.prefix", boundary);
                settings.put("transaction.boundary", boundary);
                // Smaller than a catch-up, so that polls end inside SQLite's transactions.
                settings.put("max.batch.size", "200");
                worker.connector(boundary).submit(settings);
            }

            killRepeatedly(worker, load, List.of(poll, connector));

            assertThat(poll.repeats()).isZero();
            assertThat(connector.repeats()).isZero();
            assertThat(poll.splitTransactions()).isPositive();
            assertThat(connector.splitTransactions()).isZero();
        }
    }

    private static void killRepeatedly(Worker worker, Load load, List<Mirror> mirrors)
            throws IOException, SQLException {
        mirrors.forEach(Mirror::awaitFirstRows);
        for (int kill = 0; kill < KILLS; kill++) {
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
