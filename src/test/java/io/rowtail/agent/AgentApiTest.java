package io.rowtail.agent;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.testing.Application;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The HTTP API as docs/agent.md gives it, with no client of Rowtail's. */
class AgentApiTest {
    private static final String MINE = "/v1/subscriptions/mine";

    @AutoClose
    static final Application APP = new Application();

    @TempDir
    Path directory;

    private Path database;
    private TestAgent agent;

    @BeforeEach
    void createDatabase() {
        database = APP.create(directory.resolve("app.db"), """
                PRAGMA synchronous = OFF;
                CREATE TABLE t (id INTEGER PRIMARY KEY, v);
                CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT, password TEXT DEFAULT 'hunter2');
                CREATE TABLE vault (gold);
                CREATE VIRTUAL TABLE diary USING fts5(entry)""");
        agent = TestAgent.of(directory.resolve("state"), database);
    }

    @AfterEach
    void stopAgent() {
        agent.close();
    }

    @Test
    void changesComeAgainUntilTheyAreAcknowledgedAndKeepTheirStorageClass() throws Exception {
        execute("INSERT INTO t(v) VALUES (1), (1.0), ('1'), (x'31'), (NULL), (-9e999), (CAST(x'ff' AS TEXT))");
        agent.start();
        subscribe(MINE, "{'schemaChanges':false}");

        String first = send("GET", MINE + "/changes", "").body();

        assertThat(first.lines().map(line -> line.replaceAll(".*\"v\":(.*)},\"last.*", "$1")))
                .containsExactly(
                        "1", "1.0", "\"1\"", "{\"$base64\":\"MQ==\"}", "null", "-9e999", "{\"$text64\":\"/w==\"}");
        assertThat(send("GET", MINE + "/changes", "").body()).isEqualTo(first);
        List<JsonNode> lines = lines(first);
        assertThat(changes(MINE, "?from=" + lines.get(4).get("position").asText()))
                .isEqualTo(lines.subList(5, 7));
        acknowledge(lines);
        agent.start();
        assertThat(changes(MINE, "?wait=0")).isEmpty();
        execute("DELETE FROM t WHERE id = 1");
        assertThat(changes(MINE, "")).map(line -> line.get("op").asText()).containsExactly("delete");
    }

    @Test
    void recordsFromItsOwnStartWithNoConsumer() throws Exception {
        agent.start();
        subscribe(MINE, "{'snapshot':'never'}");
        agent.start();
        awaitFollowing(MINE);

        execute("INSERT INTO t VALUES (1, 'brief'); DELETE FROM t; PRAGMA wal_checkpoint(TRUNCATE)");

        await().until(() -> changes(MINE, "").size() == 2);
        assertThat(changes(MINE, ""))
                .map(line -> line.get("kind").asText() + " " + line.get("op").asText())
                .containsExactly("commit insert", "commit delete");
    }

    @Test
    void statusAndMetricsSayUpToWhenAllIsDelivered() throws Exception {
        agent.start();
        subscribe(MINE, "{'snapshot':'never'}");
        execute("INSERT INTO t VALUES (1, 'a')");
        Instant committed = Instant.now();
        List<JsonNode> lines = changes(MINE, "");

        await().until(() -> status().get("lagMillis").asLong() > 0);
        assertThat(deliveredUntil()).isBefore(committed);
        assertThat(send("GET", "/metrics", "").body())
                .containsPattern("lag_seconds\\{database=\"app.db\",subscription=\"mine\"} (?!0.0\n)");

        acknowledge(lines);
        await().until(() ->
                changes(MINE, "?wait=0").isEmpty() && deliveredUntil().isAfter(committed));
        assertThat(status().get("lagMillis").asLong()).isZero();
    }

    @Test
    void everythingButHealthNeedsTheToken() throws Exception {
        agent.start();
        assertThat(send("GET", "/health", "", "").statusCode()).isEqualTo(200);
        for (String path : List.of("/metrics", "/v1/databases", "/v1/schema", MINE, "/", "/health/../metrics")) {
            for (String token : List.of("", TestAgent.TOKEN + "x", TestAgent.TOKEN.substring(1))) {
                assertThat(send("GET", path, "", token).statusCode()).isEqualTo(401);
            }
        }
    }

    @Test
    void namesNeverBecomePathsAndDroppingRemovesTheStore() throws Exception {
        Path other = APP.create(directory.resolve("other.db"), "CREATE TABLE t (v)");
        agent.start();
        for (String name : List.of("other.db", "../other.db", "./app.db", other.toString(), database.toString())) {
            assertThat(send("PUT", MINE + "?database=" + name, "").statusCode()).isEqualTo(404);
            assertThat(send("GET", "/v1/schema?database=" + name, "").statusCode())
                    .isEqualTo(404);
        }
        for (String name : List.of("..", "..%2Fx", ".hidden", "a%00b", "x".repeat(250))) {
            assertThat(send("PUT", "/v1/subscriptions/" + name, "").statusCode())
                    .isIn(400, 404);
        }
        subscribe(MINE, "{}");
        assertThat(stateFiles()).hasSize(3).noneMatch(name -> name.contains("mine"));
        assertThat(send("GET", "/v1/subscriptions", "").body()).contains("\"name\":\"mine\"");

        assertThat(send("DELETE", MINE, "").statusCode()).isEqualTo(200);

        assertThat(stateFiles()).containsExactly(".agent.lock");
        assertThat(send("GET", MINE + "/changes", "").statusCode()).isEqualTo(404);
    }

    @Test
    void noConsumerCanLiftWhatTheAgentHides() throws Exception {
        execute("INSERT INTO users(email) VALUES ('ann@example.com'); INSERT INTO vault VALUES ('bullion');"
                + "INSERT INTO diary VALUES ('dear diary')");
        agent.hidden = Map.of(
                "table.exclude.list", "vault",
                "column.exclude.list", "users.password",
                "column.truncate.to.3.chars", "users.email");
        agent.start();
        subscribe(MINE, """
                {'selection':{'table.include.list':'.*,vault,diary,diary_content,diary_data','copy.allow.list':'.*',
                 'column.include.list':'.*','column.truncate.to.99.chars':'users.email,users.mail'}}""");
        StringBuilder heard = new StringBuilder(send("GET", "/v1/schema", "").body());
        for (String table : List.of("users", "vault", "diary_content")) {
            heard.append(send("GET", MINE + "/sample?table=" + table, "").body());
        }
        execute("ALTER TABLE users RENAME email TO mail; INSERT INTO users(mail) VALUES ('bob@example.com')");
        await().until(() -> heard.append(send("GET", MINE + "/changes", "").body())
                .toString()
                .contains("bob"));

        assertThat(heard)
                .contains("\"email\":\"ann\"", "\"mail\":\"bob\"")
                .doesNotContain("example", "password", "hunter2", "vault", "bullion", "diary");
        // It knows only the names, and the mask's has gone.
        assertThat(send("PUT", "/v1/subscriptions/new", "").statusCode()).isEqualTo(422);
    }

    @Test
    void doesNotStartWithAMisspeltExclusionButDoesOnceAColumnIsGone() {
        agent.hidden = Map.of("column.exclude.list", "users.password");
        agent.start();
        subscribe(MINE, "{}");
        execute("ALTER TABLE users DROP password");
        agent.start();
        awaitFollowing(MINE);

        agent.hidden = Map.of("column.exclude.list", "users.pasword");
        assertThatThrownBy(agent::start).hasMessageContaining("There is no column 'users.pasword'");
    }

    @Test
    void aConsumerIsFencedByOneThatStartedLaterEvenIfItNeverGotThrough() {
        agent.start();
        assertThat(open("successor", 1000)).isEqualTo(200);
        agent.start();

        assertThat(open("cut off since its start", 60_000)).isEqualTo(409);
        assertThat(open("successor", 2000)).isEqualTo(200);
        assertThat(open("the next", 0)).isEqualTo(200);
        assertThat(open("successor", 0)).isEqualTo(409);
    }

    private int open(String consumer, long ageMillis) {
        return send("PUT", MINE, "{\"consumer\":\"%s\",\"ageMillis\":%d}".formatted(consumer, ageMillis))
                .statusCode();
    }

    @Test
    void refusesWhatIsMistakenOrPastALimit() throws Exception {
        execute("CREATE TABLE %s (v)".formatted("a".repeat(60)));
        agent.maxSubscriptions = 1;
        agent.start();
        Map.of(
                        "{'selektion':{}}",
                        "selektion",
                        "{'selection':{'column.exlude.list':'a'}}",
                        "no setting 'column.exlude.list'",
                        "{'selection':{'table.exclude.list':'('}}",
                        "not a regular expression",
                        "{'selection':{'table.exclude.list':'%s'}}".formatted("(|)".repeat(40) + "x"),
                        "too many groups",
                        "{'selection':{'table.exclude.list':'(((){999}){999}){999}'}}",
                        "too many groups",
                        "{'selection':{'table.exclude.list':'%s'}}".formatted("a,".repeat(3000)),
                        "at most 2000 patterns",
                        "{'selection':{'column.mask.with.999999.chars':'t.v'}}",
                        "at most 4096",
                        "{'memo':'%s'}".formatted("x".repeat(262_144)),
                        "at most 262144 bytes")
                .forEach((settings, cause) ->
                        assertThat(put(MINE, settings).body()).contains(cause));
        assertThat(stateFiles()).containsExactly(".agent.lock");

        subscribe(MINE, "{'selection':{'table.exclude.list':'%sb'}}".formatted(".*a".repeat(12)));
        assertThat(send("GET", MINE + "/changes", "").body()).contains("over a million steps");
        assertThat(put("/v1/subscriptions/second", "{}").statusCode()).isEqualTo(429);
        for (String query : List.of("from=1", "form=1", "wait=99", "limit=0", "wait=0&wait=1")) {
            assertThat(send("GET", MINE + "/changes?" + query, "").statusCode()).isEqualTo(400);
        }
    }

    @Test
    void closesConnectionsPastTheLimit() throws Exception {
        agent.start();
        List<Socket> sockets = new ArrayList<>();
        try {
            int answered = 0;
            for (int i = 0; i < 270; i++) {
                Socket socket = new Socket(InetAddress.getLoopbackAddress(), agent.port());
                sockets.add(socket);
                answered += isAnswered(socket, "/health") ? 1 : 0;
            }
            assertThat(answered).isEqualTo(256);
        } finally {
            for (Socket socket : sockets) {
                socket.close();
            }
        }
        await().ignoreExceptions().until(() -> send("GET", "/health", "").statusCode() == 200);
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

    private static boolean isAnswered(Socket socket, String path) throws IOException {
        try {
            socket.getOutputStream()
                    .write("GET %s HTTP/1.1\r\nHost: agent\r\nAuthorization: Bearer %s\r\n\r\n"
                            .formatted(path, TestAgent.TOKEN)
                            .getBytes(US_ASCII));
            return socket.getInputStream().read() == 'H';
        } catch (SocketException reset) {
            return false;
        }
    }

    private void execute(String script) {
        APP.execute(database, script);
    }

    private List<String> stateFiles() throws IOException {
        try (Stream<Path> files = Files.list(directory.resolve("state"))) {
            return files.map(file -> file.getFileName().toString()).toList();
        }
    }

    private HttpResponse<String> put(String path, String settings) {
        return send("PUT", path, "{\"settings\":" + settings.replace('\'', '"') + "}");
    }

    private void subscribe(String path, String settings) {
        assertThat(put(path, settings).body()).contains("\"reader\"");
        awaitFollowing(path);
    }

    private void awaitFollowing(String path) {
        await().until(() -> send("GET", path, "").body().contains("\"state\":\"following\""));
    }

    private JsonNode status() throws IOException {
        return Messages.JSON.readTree(send("GET", MINE, "").body());
    }

    private Instant deliveredUntil() throws IOException {
        return Instant.parse(status().get("deliveredUntil").asText(Instant.EPOCH.toString()));
    }

    private void acknowledge(List<JsonNode> lines) {
        String body = "{\"position\":" + lines.get(lines.size() - 1).get("position") + "}";
        assertThat(send("POST", MINE + "/acknowledge", body).statusCode()).isEqualTo(200);
    }

    private List<JsonNode> changes(String path, String query) throws IOException {
        HttpResponse<String> answer = send("GET", path + "/changes" + query, "");
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
        return lines(answer.body());
    }

    private static List<JsonNode> lines(String text) throws IOException {
        return Messages.JSON
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(text)
                .readAll();
    }

    private HttpResponse<String> send(String method, String path, String body) {
        return send(method, path, body, TestAgent.TOKEN);
    }

    private HttpResponse<String> send(String method, String path, String body, String token) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(agent.url() + path))
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        if (!token.isEmpty()) {
            request.header("Authorization", "Bearer " + token);
        }
        return http().sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    /** A new one for each request, since the server may drop a connection after refusing a malformed one. */
    private static HttpClient http() {
        return HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    }
}
