package io.rowtail.agent;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the agent keeps from a consumer, and its limits. */
class AgentRefusalsTest extends ApiFixture {
    @Test
    void aSelectionKeepsANameThatAMigrationHasTakenAway() {
        agent.start();
        String settings = "{'selection':{'column.exclude.list':'users.password'}}";
        subscribe(MINE, settings);
        execute("ALTER TABLE users DROP password");

        assertThat(put(MINE, settings).statusCode()).isEqualTo(200);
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
        Path other = app.create(directory.resolve("other.db"), "CREATE TABLE t (v)");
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
                {'selection':{'table.include.list':'.*,(vault),(diary),(diary_content),(diary_data)','copy.allow.list':'.*',
                 'column.include.list':'.*','column.truncate.to.99.chars':'users.email,(users.mail)'}}""");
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
                        "{'selection':{'column.exclude.list':'users.pasword'}}",
                        "There is no column 'users.pasword'",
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

        assertThat(put(MINE, "{'selection':{'table.exclude.list':'%sb'}}".formatted(".*a".repeat(12)))
                        .body())
                .contains("over a million steps");
        subscribe(MINE, "{}");
        assertThat(send("POST", MINE + "/acknowledge", "{\"position\":null}").statusCode())
                .isEqualTo(400);
        assertThat(send("POST", "/v1/check", "{}").statusCode()).isEqualTo(400);
        assertThat(send("GET", "/v1/subscriptions/a%2Fb", "").body()).startsWith("{\"error\":\"bad_request\"");
        assertThat(send("GET", MINE, "", "x".repeat(9000)).body()).startsWith("{\"error\":\"too_large\"");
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

    private int open(String consumer, long ageMillis) {
        return send("PUT", MINE, "{\"consumer\":\"%s\",\"ageMillis\":%d}".formatted(consumer, ageMillis))
                .statusCode();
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

    private List<String> stateFiles() throws IOException {
        try (Stream<Path> files = Files.list(directory.resolve("state"))) {
            return files.map(file -> file.getFileName().toString()).toList();
        }
    }
}
