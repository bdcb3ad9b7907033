package io.rowtail.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.rowtail.agent.TestAgent;
import io.rowtail.agent.client.AgentClient;
import io.rowtail.agent.protocol.AccessToken;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.Event;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.cli.command.ServeCommand;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class ServeCommandTest {
    private static final HttpClient HTTP = HttpClient.newHttpClient();

    @ParameterizedTest
    @CsvSource({"config/rowtail-agent.service, ExecStart=\\S+ serve (.*)", "docs/deployment.md, 'serve, ([^\\]]*)]'"})
    void theShippedCommandLinesAreUnderstood(Path file, String line) throws IOException {
        String arguments = Pattern.compile(line)
                .matcher(Files.readString(file))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        ServeCommand command = new ServeCommand();

        new CommandLine(command).parseArgs(arguments.split("[\\s,\"]+"));

        assertThat(command.databases + command.glob).contains("/data/");
    }

    @Test
    void twelveSlowConsumersOfLargeRowsFitASmallHeap(@TempDir Path folder) throws Exception {
        Path database = Local.run(folder.resolve("app.db"), """
                PRAGMA journal_mode = WAL; CREATE TABLE t (v);
                INSERT INTO t VALUES (zeroblob(3e6)), (printf('%.3000000c', 'a')), (zeroblob(3e6))""");
        try (Rowtail agent = new Rowtail(
                folder,
                List.of("-Xmx64m", "-XX:+UseSerialGC"),
                builder -> builder,
                "serve",
                database,
                "--state=" + folder.resolve("state"),
                "--token-file=" + Files.writeString(folder.resolve("token"), TestAgent.TOKEN),
                "--listen=127.0.0.1:0")) {
            agent.saying("serving at");
            String url = agent.err().replaceFirst("(?s).*serving at (\\S+).*", "$1") + "/v1/subscriptions/s";
            for (int i = 0; i < 12; i++) {
                ask("PUT", url + i, "{\"settings\":{\"snapshot\":\"never\"}}").close();
                String own = url + i;
                await().until(() -> new String(ask("GET", own, "").readAllBytes(), UTF_8).contains("following"));
            }
            Local.run(database, "UPDATE t SET v = printf('%.3000000c', 'b')");

            List<InputStream> unread = new ArrayList<>();
            for (int i = 0; i < 12; i++) {
                unread.add(ask("GET", url + i + "/changes", ""));
            }

            JsonNode last = null;
            for (InputStream answer : unread) {
                last = Messages.JSON.readTree(answer);
                assertThat(last.at("/after/v").asText().length()).isEqualTo(3_000_000);
            }
            JsonNode next = Messages.JSON.readTree(
                    ask("GET", url + "11/changes?from=" + last.get("position").asText(), ""));
            assertThat(next.at("/before/v").asText().equals("a".repeat(3_000_000)))
                    .isTrue();
            assertThat(agent.err()).doesNotContain("memory");
        }
    }

    /** Returns once the answer has begun. */
    static InputStream ask(String method, String url, String body) throws Exception {
        HttpResponse<InputStream> answer = HTTP.send(
                HttpRequest.newBuilder(URI.create(url))
                        .header("Authorization", "Bearer " + TestAgent.TOKEN)
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .build(),
                HttpResponse.BodyHandlers.ofInputStream());
        assertThat(answer.statusCode()).isEqualTo(200);
        return answer.body();
    }

    @Test
    void servesWhatItDoesNotHideAndKeepsItsStateToItself(@TempDir Path folder) throws IOException {
        Path database = Local.run(folder.resolve("app.db"), "CREATE TABLE t (a, b, c); INSERT INTO t VALUES (1, 2, 3)");
        Object[] arguments = {
            "serve",
            database,
            "--state=" + folder.resolve("state"),
            "--token-file=" + Files.writeString(folder.resolve("token"), "\uFEFF" + TestAgent.TOKEN + "\r\n"),
            "--listen=127.0.0.1:0",
            "--hide=column.exclude.list=t.a",
            "--hide=column.exclude.list=t.(?=c)."
        };
        try (Rowtail agent = new Rowtail(folder, arguments)) {
            agent.saying("serving at");
            String url = agent.err().replaceFirst("(?s).*serving at (\\S+).*", "$1");
            AgentClient client = new AgentClient(url, new AccessToken(TestAgent.TOKEN), null);
            StreamOptions settings = new StreamOptions();
            settings.schemaChanges = false;
            StreamOptions.Start start = new StreamOptions.Start(false, null, StreamOptions.Afresh.NEVER);
            try (ChangeStream stream = client.open("mine", client.onlyDatabase(), settings.from(start, () -> {}));
                    Rowtail second = new Rowtail(folder, arguments)) {
                List<Event> events = await().until(() -> stream.poll(1), some -> !some.isEmpty());

                assertThat(((RowChange) events.get(0).change()).row().values()).containsExactly(new Value.Int(2));
                assertThat(second.exitStatus()).isEqualTo(1);
                assertThat(second.err()).contains("Another agent uses");
            }
            agent.terminate();
            assertThat(agent.err()).doesNotContain(TestAgent.TOKEN, "Exception");
        }
    }
}
