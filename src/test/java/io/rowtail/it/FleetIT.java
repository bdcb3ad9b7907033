package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rowtail.rig.Connector;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Topics;
import io.rowtail.rig.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FleetIT {
    private static final String ONE_USER = "CREATE TABLE users (id INTEGER PRIMARY KEY); INSERT INTO users VALUES (1)";
    private static final int TASKS = 4;

    @TempDir
    Path directory;

    @Test
    void twoWorkersSurviveEitherDeathAndANewTaskCountExactlyOnce() throws IOException, SQLException {
        List<Worker> cluster =
                Rig.shared().start(new Worker.Options("fleet").impatient().exactlyOnce(), 2);
        try (Worker first = cluster.get(0);
                Worker second = cluster.get(1);
                Load load = new Load();
                Mirror mirror = new Mirror(load, "fleet")) {
            for (int tenant = 0; tenant < 8; tenant++) {
                load.add(directory.resolve("tenant" + tenant + ".db"), 200);
            }
            Map<String, String> settings = fleet(directory, "fleet");
            settings.put("tasks.max", Integer.toString(TASKS));
            settings.put("exactly.once.support", "required");
            first.connector("fleet").submit(settings);

            failOver(first, second, mirror);
            first.start();
            load.add(directory.resolve("newcomer.db"), 200);
            failOver(second, first, mirror);

            first.connector("fleet").change(Map.of("tasks.max", "3"));
            first.connector("fleet").awaitTasks(3);
            mirror.awaitFreshCommits();

            load.finish();
            mirror.assertComplete();
            assertThat(mirror.repeats()).isZero();
        }
    }

    @Test
    void taskFailsWhereTheDirectoryIsAbsent() throws IOException, SQLException {
        Path tenants = Files.createDirectory(directory.resolve("tenants"));
        AppDatabase.create(tenants.resolve("a.db"), ONE_USER).close();
        try (Connector connector = Rig.shared().worker().connector("absent").create(fleet(tenants, "absent"))) {
            connector.stop();
            Files.move(tenants, directory.resolve("elsewhere"));
            assertThat(connector.resumeAndFail()).contains(tenants.toString(), "host");
        }
    }

    @Test
    void namespacesKeepTheKeysOfTwoHostsApart() throws IOException, SQLException {
        List<Connector> connectors = new ArrayList<>();
        try (Topics users = Rig.shared().broker().topics("hosts\\.users")) {
            for (String host : List.of("web1", "web2")) {
                Path tenants = Files.createDirectory(directory.resolve(host));
                AppDatabase.create(tenants.resolve("acme.db"), ONE_USER).close();
                Map<String, String> settings = fleet(tenants, "hosts");
                settings.put("database.namespace", host);
                connectors.add(Rig.shared().worker().connector(host).create(settings));
            }
            assertThat(users.take(2))
                    .extracting(message -> message.key().path("_db").asText())
                    .containsExactlyInAnyOrder("web1/acme.db", "web2/acme.db");
        } finally {
            connectors.forEach(Connector::close);
        }
    }

    /** Kills a worker while it runs tasks, and waits until the other streams every database. */
    private static void failOver(Worker victim, Worker survivor, Mirror mirror) throws IOException {
        Connector connector = survivor.connector("fleet");
        await().atMost(Rig.PATIENCE)
                .untilAsserted(() -> assertThat(connector.awaitTasks(TASKS)).contains(victim.id(), survivor.id()));
        mirror.awaitFreshCommits();
        victim.kill();
        mirror.awaitFreshCommits();
        // The status trails the tasks, as it goes through a topic.
        await().atMost(Rig.PATIENCE)
                .untilAsserted(() -> assertThat(connector.awaitTasks(TASKS)).containsOnly(survivor.id()));
    }

    private static Map<String, String> fleet(Path tenants, String prefix) throws IOException {
        Map<String, String> settings = Project.documentedSettings("tenants");
        settings.remove("database.namespace");
        settings.put("database.glob", tenants + "/*.db");
        settings.put("topic.prefix", prefix);
        return settings;
    }
}
