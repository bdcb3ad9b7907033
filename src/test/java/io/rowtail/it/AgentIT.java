package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.agent.TestCertificate;
import io.rowtail.agent.TestLink;
import io.rowtail.rig.AgentServer;
import io.rowtail.rig.Connector;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Server;
import io.rowtail.rig.Worker;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two exactly-once workers read an agent with TLS, over a link that fails. {@code -Dcut.seconds=60} stalls it for a minute. */
class AgentIT {
    @Test
    void noCommitIsMergedLostOrRepeated(@TempDir Path directory) throws Exception {
        Path database = directory.resolve("app.db");
        TestCertificate certificate = TestCertificate.make(directory, Server.HOST);
        List<Worker> workers =
                Rig.shared().start(new Worker.Options("far").impatient().exactlyOnce(), 2);
        try (Worker first = workers.get(0);
                Worker second = workers.get(1);
                Load load = new Load();
                Mirror mirror = new Mirror(load, "far")) {
            load.add(database, 1000);
            try (AgentServer agent = Rig.shared()
                            .startAgent(
                                    database,
                                    "--tls-keystore=" + certificate.keyStore(),
                                    "--tls-password-file=" + certificate.passwordFile());
                    TestLink link = new TestLink(URI.create(agent.url()).getPort())) {
                Map<String, String> settings = agent.serve(Project.documentedSettings("once"));
                settings.put("topic.prefix", "far");
                settings.put("database.url", link.url().replace("http:", "https:"));
                settings.put("database.ssl.truststore", certificate.pem().toString());
                Connector connector = first.connector("far").create(settings);
                mirror.awaitFreshCommits();

                boolean firstIsBusy = first.id().equals(connector.awaitTasks(1).get(0));
                (firstIsBusy ? first : second).kill();
                mirror.awaitFreshCommits();

                link.stall(Duration.ofSeconds(Integer.getInteger("cut.seconds", 2)));
                mirror.awaitFreshCommits();
                assertThat(mirror.mergedCommits()).isZero();

                agent.kill();
                agent.start();
                mirror.awaitFreshCommits();
                load.finish();
                mirror.assertComplete();
                assertThat(mirror.repeats()).isZero();
                (firstIsBusy ? second : first).connector("far").checkHealthy();
            }
        }
    }
}
