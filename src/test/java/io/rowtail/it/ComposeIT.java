package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.rig.Message;
import io.rowtail.rig.Project;
import io.rowtail.rig.Server;
import io.rowtail.rig.Topics;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.testcontainers.containers.ComposeContainer;
import org.testcontainers.containers.Container.ExecResult;
import org.testcontainers.containers.ContainerState;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.junit.jupiter.Testcontainers;

/** docker-compose.yml, brought up as it is. */
@Testcontainers(disabledWithoutDocker = true)
class ComposeIT {
    @Test
    @Timeout(value = 15, unit = TimeUnit.MINUTES) // The first run pulls the images.
    void streamsTheSampleApplicationAndTheMainScenario() throws Exception {
        int kafkaPort = Server.freePort();
        int connectPort = Server.freePort();
        try (ComposeContainer compose = new ComposeContainer(
                        Project.ROOT.resolve("docker-compose.yml").toFile())
                .withEnv("KAFKA_PORT", Integer.toString(kafkaPort))
                .withEnv("CONNECT_PORT", Integer.toString(connectPort))
                .waitingFor("connect", Wait.forHealthcheck().withStartupTimeout(Duration.ofMinutes(3)))) {
            compose.start();
            Containers containers = new Containers(
                    compose.getContainerByServiceName("app").orElseThrow(),
                    compose.getContainerByServiceName("connect").orElseThrow(),
                    Server.HOST + ":" + kafkaPort,
                    "http://" + Server.HOST + ":" + connectPort);

            try (Topics users = new Topics(containers.bootstrapServers(), "app\\.users")) {
                assertThat(users.take(3)).extracting(Message::op).containsExactly("r", "r", "u");
            }
            MainScenario.run("scenario", containers);
        }
    }

    private record Containers(ContainerState app, ContainerState worker, String bootstrapServers, String workerUrl)
            implements MainScenario.Deployment {
        @Override
        public Path database() {
            return Path.of("/data/scenario.db");
        }

        @Override
        public void execute(String script) throws IOException, InterruptedException {
            ExecResult result = app.execInContainer(
                    "su-exec", "1000:1000", "sqlite3", database().toString(), ".timeout 5000", script);
            assertThat(result.getExitCode()).as(result.getStderr()).isZero();
        }

        @Override
        public void stopWorker() {
            worker.getDockerClient()
                    .stopContainerCmd(worker.getContainerId())
                    .withTimeout(60)
                    .exec();
        }

        @Override
        public void startWorker() {
            worker.getDockerClient().startContainerCmd(worker.getContainerId()).exec();
        }
    }
}
