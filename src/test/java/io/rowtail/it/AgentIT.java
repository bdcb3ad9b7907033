package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rowtail.agent.TestCertificate;
import io.rowtail.rig.AgentServer;
import io.rowtail.rig.Connector;
import io.rowtail.rig.Jars;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Server;
import io.rowtail.rig.Worker;
import io.rowtail.testing.Jvm;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A broker and two exactly-once workers in one network namespace, and the agent in another, with TLS over a link between
 * them. {@code -Dcut.seconds=60} cuts that link for a minute.
 */
class AgentIT {
    private static final String AGENT_ADDRESS = "192.0.2.2";

    private final List<String> namespaces = new ArrayList<>();

    @AfterEach
    void deleteNamespaces() throws IOException {
        for (String namespace : namespaces) {
            ip("netns delete " + namespace);
        }
    }

    @Test
    void noCommitIsMergedLostOrRepeated(@TempDir Path directory) throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "network namespaces need root");
        assumeTrue(Server.installed("ip").isPresent(), "ip is not installed");
        // No repository can be reached from the namespace.
        Jars.BROKER.classPath();
        Jars.CONNECT_4_4.classPath();
        String kafka = "rowtail-kafka-" + ProcessHandle.current().pid();
        String host = "rowtail-host-" + ProcessHandle.current().pid();
        for (String namespace : List.of(kafka, host)) {
            try {
                ip("netns add " + namespace);
            } catch (IOException e) {
                abort("this system allows no network namespace: " + e.getMessage());
            }
            namespaces.add(namespace);
        }
        ip("-n %s link add wire type veth peer name wire netns %s".formatted(kafka, host));
        ip("-n %s address add 192.0.2.1/30 dev wire".formatted(kafka));
        ip("-n %s address add %s/30 dev wire".formatted(host, AGENT_ADDRESS));
        for (String namespace : namespaces) {
            ip("-n %s link set lo up".formatted(namespace));
            ip("-n %s link set wire up".formatted(namespace));
        }
        List<String> command = new ArrayList<>(List.of("ip", "netns", "exec", kafka));
        int cutSeconds = Integer.getInteger("cut.seconds", 2);
        command.addAll(Jvm.command(List.of("-Dbasedir=" + Project.ROOT), AgentIT.class, directory, host, cutSeconds)
                .command());

        assertThat(Server.run(directory, command)).contains("The mirror is complete.");
    }

    /** Runs in Kafka's namespace. */
    public static void main(String[] arguments) throws Exception {
        Path directory = Path.of(arguments[0]);
        String host = arguments[1];
        Path database = directory.resolve("app.db");
        TestCertificate certificate = TestCertificate.make(directory, AGENT_ADDRESS);
        try (Rig rig = Rig.shared();
                Load load = new Load();
                Mirror mirror = new Mirror(load, "app")) {
            Worker.Options options = new Worker.Options("far").impatient().exactlyOnce();
            List<Worker> workers = new ArrayList<>(rig.start(options, 2));
            load.add(database, 1000);
            AgentServer agent = rig.startAgent(
                    database,
                    new AgentServer.Place(
                            List.of("ip", "netns", "exec", host),
                            AGENT_ADDRESS,
                            List.of(
                                    "--tls-keystore=" + certificate.keyStore(),
                                    "--tls-password-file=" + certificate.passwordFile())));
            Map<String, String> settings = agent.serve(Project.documentedSettings("once"));
            settings.put("database.ssl.truststore", certificate.pem().toString());
            Connector connector = workers.get(0).connector("app").create(settings);
            mirror.awaitFreshCommits();

            String busy = connector.awaitTasks(1).get(0);
            Worker doomed = workers.remove(workers.get(0).id().equals(busy) ? 0 : 1);
            doomed.kill();
            mirror.awaitFreshCommits();

            ip("-n %s link set wire down".formatted(host));
            Thread.sleep(1000 * Long.parseLong(arguments[2])); // The length of the fault, not a wait for anything.
            ip("-n %s link set wire up".formatted(host));
            mirror.awaitFreshCommits();
            assertThat(mirror.mergedCommits()).isZero();

            agent.kill();
            agent.start();
            mirror.awaitFreshCommits();
            load.finish();
            mirror.assertComplete();
            assertThat(mirror.repeats()).isZero();
            workers.get(0).connector("app").checkHealthy();
            System.out.println("The mirror is complete.");
        }
    }

    private static void ip(String arguments) throws IOException {
        Server.run(Project.ROOT, List.of(("ip " + arguments).split(" ", -1)));
    }
}
