package io.rowtail.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.testing.Application;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** An agent, and requests to it as docs/agent.md gives them, with no client of Rowtail's. */
abstract class ApiFixture {
    static final String MINE = "/v1/subscriptions/mine";

    @AutoClose
    static Application app;

    @TempDir
    Path directory;

    Path database;
    TestAgent agent;

    private final Logger logger = Logger.getLogger("io.rowtail");
    private final ByteArrayOutputStream logged = new ByteArrayOutputStream();
    private final StreamHandler listener = new StreamHandler(logged, new SimpleFormatter());

    @BeforeAll
    static void startApplication() {
        app = new Application();
    }

    @BeforeEach
    void createDatabase() {
        database = app.create(directory.resolve("app.db"), """
                PRAGMA synchronous = OFF;
                CREATE TABLE t (id INTEGER PRIMARY KEY, v);
                CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT, password TEXT DEFAULT 'hunter2');
                CREATE TABLE vault (gold);
                CREATE VIRTUAL TABLE diary USING fts5(entry)""");
        agent = TestAgent.of(directory.resolve("state"), database);
        logger.setLevel(Level.INFO);
        logger.addHandler(listener);
    }

    @AfterEach
    void stopAgent() {
        agent.close();
        logger.removeHandler(listener);
    }

    String log() {
        listener.flush();
        return logged.toString(StandardCharsets.UTF_8);
    }

    /** Reads and acknowledges up to the end of the next snapshot. */
    String snapshot(String path, String token) throws IOException {
        StringBuilder heard = new StringBuilder();
        for (String from = ""; ; ) {
            HttpResponse<String> answer = send("GET", path + "/changes" + from, "", token);
            assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
            assertThat(answer.body()).isNotEmpty();
            for (JsonNode line : lines(answer.body())) {
                heard.append(line);
                from = "?from=" + line.get("position").asText();
                if (line.get("last").asBoolean() && line.get("kind").asText().equals("snapshot")) {
                    send("GET", path + "/changes" + from + "&wait=0", "", token);
                    return heard.toString();
                }
            }
        }
    }

    void execute(String script) {
        app.execute(database, script);
    }

    HttpResponse<String> put(String path, String settings) {
        return send("PUT", path, "{\"settings\":" + settings.replace('\'', '"') + "}");
    }

    void subscribe(String path, String settings) {
        assertThat(put(path, settings).body()).contains("\"reader\"");
        awaitFollowing(path);
    }

    void awaitFollowing(String path) {
        await().until(() -> send("GET", path, "").body().contains("\"state\":\"following\""));
    }

    List<JsonNode> changes(String path, String query) throws IOException {
        HttpResponse<String> answer = send("GET", path + "/changes" + query, "");
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
        return lines(answer.body());
    }

    static List<JsonNode> lines(String text) throws IOException {
        return Messages.JSON
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(text)
                .readAll();
    }

    HttpResponse<String> send(String method, String path, String body) {
        return send(method, path, body, TestAgent.TOKEN);
    }

    HttpResponse<String> send(String method, String path, String body, String token) {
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
