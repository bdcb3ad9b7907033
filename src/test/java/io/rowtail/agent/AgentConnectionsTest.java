package io.rowtail.agent;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import io.rowtail.agent.client.AgentClient;
import io.rowtail.agent.client.AgentUnavailableException;
import io.rowtail.agent.client.TrustStore;
import io.rowtail.agent.protocol.AccessToken;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.rig.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What lies between a consumer and the API: sockets, certificates and proxies. */
class AgentConnectionsTest extends ApiFixture {
    private static final int LIMIT = 256;
    /** Ends before the agent would close a connection for being idle. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private final List<Socket> sockets = new ArrayList<>();

    @AfterEach
    void closeSockets() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    @Test
    void idleConnectionsWithoutATokenShutOutNobody() throws Exception {
        agent.start();
        Socket consumer = connect();
        assertThat(isAnswered(consumer, "/v1/databases")).isTrue();
        consumer.getInputStream().skipNBytes(consumer.getInputStream().available());

        overfillWithIdlers();

        assertThat(send("GET", "/health", "", "").statusCode()).isEqualTo(200);
        assertThat(send("GET", "/v1/databases", "").statusCode()).isEqualTo(200);
        request(consumer, "/v1/subscriptions", "Connection: close\r\n");
        assertThat(consumer.getInputStream().readAllBytes()).asString().contains("\"subscriptions\"");
    }

    @Test
    void pastItsLimitATokenLosesItsQuietestConnection() throws Exception {
        agent.start();
        for (int i = 0; i <= LIMIT; i++) {
            assertThat(isAnswered(connect(), "/v1/databases")).isTrue();
        }
        assertThat(isClosed(sockets.get(0))).isTrue();
    }

    /** The connector locks its stream while it waits for the answer that chooses a table's types. */
    @Test
    void answersArriveWhileTheReaderLocksItsStream() throws Exception {
        agent.start();
        AgentClient client = agent.client();
        StreamOptions settings = new StreamOptions();
        settings.schemaChanges = false;
        StreamOptions.Start start = new StreamOptions.Start(false, null, StreamOptions.Afresh.NEVER);
        try (ChangeStream stream = client.open("mine", client.onlyDatabase(), settings.from(start, () -> {}))) {
            synchronized (stream) {
                execute("INSERT INTO t VALUES (1, 'a')");

                assertThat(await().atMost(PATIENCE).until(() -> stream.poll(1), some -> !some.isEmpty()))
                        .hasSize(1);
            }
        }
    }

    @Test
    void aConsumerThatDoesNotReadHoldsUpNobody() throws Exception {
        execute("INSERT INTO t VALUES (1, zeroblob(12000000))");
        agent.start();
        subscribe("/v1/subscriptions/slow", "{'schemaChanges':false}");
        subscribe(MINE, "{'snapshot':'never'}");
        try (Socket slow = new Socket()) {
            slow.setReceiveBufferSize(1024);
            slow.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), agent.port()));
            assertThat(isAnswered(slow, "/v1/subscriptions/slow/changes")).isTrue();

            execute("INSERT INTO t VALUES (2, 'b')");

            assertThat(changes(MINE, "")).hasSize(1);
            assertThat(send("DELETE", "/v1/subscriptions/slow", "").statusCode())
                    .isEqualTo(200);
        }
    }

    @Test
    void aRenewedCertificateIsShownAndABrokenOneIsNot() throws Exception {
        TestCertificate first = TestCertificate.make(directory, Server.HOST);
        TestCertificate renewed = TestCertificate.make(Files.createDirectory(directory.resolve("new")), Server.HOST);
        agent.tls = new AgentOptions.Tls(first.keyStore(), first.passwordFile());
        agent.start();
        overfillWithIdlers(); // None of them has begun a handshake.

        Files.writeString(first.keyStore(), "half written");
        await().until(() -> log().contains("the former certificate is shown"));
        assertThat(trusting(first).onlyDatabase()).isEqualTo("app.db");

        Files.copy(renewed.keyStore(), first.keyStore(), StandardCopyOption.REPLACE_EXISTING);
        await().ignoreExceptions().until(() -> trusting(renewed).onlyDatabase().equals("app.db"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            404 | 404 page not found
            401 | {"error":"unauthorized","message":"Sign in"}
            410 | {"error":"lost","message":"No such route"}
            302 | Moved
            200 | <h1>Back soon</h1>
            200 | {}
            """)
    void theClientRetriesAnyAnswerThatIsNotTheAgents(int status, String body) throws Exception {
        HttpServer proxy = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), agent.port()), 0);
        proxy.createContext("/", exchange -> {
            exchange.sendResponseHeaders(status, body.length());
            exchange.getResponseBody().write(body.getBytes(US_ASCII));
            exchange.close();
        });
        proxy.start();
        try {
            assertThatThrownBy(agent.client()::databases).isInstanceOf(AgentUnavailableException.class);
            assertThatThrownBy(() -> agent.client().drop("mine", "app.db"))
                    .isInstanceOf(AgentUnavailableException.class)
                    .hasMessageContaining("status " + status);
        } finally {
            proxy.stop(0);
        }
    }

    private AgentClient trusting(TestCertificate certificate) {
        return new AgentClient(agent.url(), new AccessToken(TestAgent.TOKEN), new TrustStore(certificate.pem(), null));
    }

    /** Opens twice the limit, and waits until half are closed. Not always the first half, as several threads accept. */
    private void overfillWithIdlers() throws IOException {
        List<Socket> open = new ArrayList<>();
        for (int i = 0; i < 2 * LIMIT; i++) {
            open.add(connect());
            open.get(i).setSoTimeout(1);
        }
        await().atMost(PATIENCE).untilAsserted(() -> {
            open.removeIf(AgentConnectionsTest::isClosed);
            assertThat(open).hasSizeLessThanOrEqualTo(LIMIT);
        });
    }

    private Socket connect() throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), agent.port());
        sockets.add(socket);
        socket.setSoTimeout((int) PATIENCE.toMillis());
        return socket;
    }

    private static boolean isClosed(Socket socket) {
        try {
            socket.getInputStream().readAllBytes();
        } catch (SocketTimeoutException open) {
            return false;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return true;
    }

    private static boolean isAnswered(Socket socket, String path) throws IOException {
        request(socket, path, "");
        return socket.getInputStream().read() == 'H';
    }

    private static void request(Socket socket, String path, String headers) throws IOException {
        socket.getOutputStream()
                .write("GET %s HTTP/1.1\r\nHost: agent\r\nAuthorization: Bearer %s\r\n%s\r\n"
                        .formatted(path, TestAgent.TOKEN, headers)
                        .getBytes(US_ASCII));
    }
}
