package io.rowtail.connect.verify;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.rig.Project;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What needs no server. */
class VerificationTest {
    @Test
    void itReadsTheConnectorsContractAndChangesNothingInIt(@TempDir Path directory) {
        Map<String, String> settings =
                Map.of("topic.prefix", "app", "database.path", "app.db", "state.dir", directory.toString());
        ConnectorConfig connector = new ConnectorConfig(settings);
        NamedDatabase database = connector.databases().present().get(0);
        connector.contract(database).update("count", Integer.class, none -> 1);

        ConnectorConfig reader = PostedSettings.source(settings);
        reader.contract(database).update("count", Integer.class, count -> count.orElseThrow() + 1);

        assertThat(reader.contract(database).read("count", Integer.class)).contains(2);
        assertThat(connector.contract(database).read("count", Integer.class)).contains(1);
    }

    @Test
    void aMalformedLoginForKafkaIsNotQuoted() throws IOException {
        Map<String, String> sink = Project.documentedSettings("postgres");
        sink.put("name", "postgres");
        ServerSocket own = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Map<String, Object> kafka = Map.of(
                "bootstrap.servers", "127.0.0.1:" + own.getLocalPort(),
                "security.protocol", "SASL_PLAINTEXT",
                "sasl.mechanism", "PLAIN",
                "sasl.jaas.config",
                        "org.apache.kafka.common.security.plain.PlainLoginModule required password=a hunter;");
        try (own;
                Transit transit = new Transit(kafka, new SinkSettings(sink), Duration.ofSeconds(1))) {
            assertThatThrownBy(() -> transit.await(() -> new Transit.Leg(true, ""), List.of("t"), () -> ""))
                    .hasMessageContaining("security settings")
                    .hasMessageNotContaining("hunter");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            source | transforms             | mask          | Cannot account for the source's transform mask
            source | capture.mode           | three-phase   | three-phase capture
            source | skipped.operations     | t,d           | skipped.operations
            source | snapshot.mode          | sometimes     | A setting is not valid
            sink   | transforms             | unwrap        | Cannot account for the sink's transform unwrap
            sink   | connector.class        | other.Sink    | connector.class
            sink   | primary.key.mode       | kafka         | primary.key.mode
            sink   | field.exclude.list     | a             | field.exclude.list
            sink   | use.time.zone          | Europe/Paris  | use.time.zone
            sink   | connection.password    | ${vault:a:b}  | Cannot fill in the sink's connection.password
            sink   | topics                 | ${env:PATH},${vault:a:b} | Cannot fill in the sink's topics
            source | column.mask.hash.SHA-256.with.salt.hunter | ${vault:a:b} | Cannot fill in the source's column.mask
            sink   | connection.url         | jdbc:x:hunter | must start with jdbc:postgresql:
            sink   | connection.url         | jdbc:postgresql://127.0.0.1:x/?password=hunter | connection.url is malformed
            sink   | connection.url         | jdbc:mariadb:hunter | CLASSPATH
            repair | signal.kafka.topic     | signals       | signal.enabled.channels=kafka
            """)
    void whatItCannotAccountForIsAnError(String whose, String name, String value, String message) throws IOException {
        Map<String, String> source = Project.connectorSettings();
        Map<String, String> sink = Project.documentedSettings("postgres");
        sink.put("connection.url", "jdbc:postgresql://127.0.0.1:x/");
        (whose.equals("sink") ? sink : source).put(name, value);
        Verification.Request request =
                new Verification.Request(source, sink, List.of(), whose.equals("repair"), null, Duration.ofSeconds(1));

        assertThatThrownBy(() -> Verification.run(request, said -> {}, progress -> {}))
                .isInstanceOf(RowtailException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("hunter");
    }
}
