package io.rowtail.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.rowtail.capture.engine.SharedStores;
import io.rowtail.cli.Main;
import io.rowtail.store.StoreDirectory;
import io.rowtail.testing.Application;
import io.rowtail.testing.Jvm;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Five consumers of different speeds share an agent that is killed again and again. Each checks every before image, and
 * ends with the rows that SELECT gives. {@code -Dkills=N} makes it longer, and {@code -Dseed=N} another one.
 */
class AgentSoakTest {
    private final Random random = new Random(Long.getLong("seed", 1));
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @AutoClose
    final Application app = new Application();

    @TempDir
    Path directory;

    private Path database;
    private Process agent;
    private String url;

    private final class Consumer {
        final String name;
        final double eagerness;
        final int limit;
        final Map<Long, String> rows = new TreeMap<>();
        String from = "";

        Consumer(String name, double eagerness, int limit) {
            this.name = name;
            this.eagerness = eagerness;
            this.limit = limit;
        }

        /** It loses one answer in ten, and so asks again. */
        void read(int most) throws IOException, InterruptedException {
            HttpResponse<String> answer = send("GET", name + "/changes?wait=0&limit=" + most + from, "");
            assertThat(answer.statusCode()).as(answer.body()).isIn(200, 503);
            if (answer.statusCode() != 200 || random.nextInt(10) == 0) {
                return;
            }
            for (JsonNode line : ApiFixture.lines(answer.body())) {
                if (line.get("table").asText().equals("t")) {
                    long id = line.get("rowid").asLong();
                    String former = line.hasNonNull("after")
                            ? rows.put(id, line.at("/after/v").asText())
                            : rows.remove(id);
                    assertThat(former)
                            .as("row %d of %s", id, name)
                            .isEqualTo(line.at("/before/v").textValue());
                }
                from = "&from=" + line.get("position").asText();
            }
        }

        List<String> table() {
            return rows.entrySet().stream()
                    .map(row -> row.getKey() + "|" + row.getValue())
                    .toList();
        }
    }

    @Test
    void everyConsumerStaysExact() throws Exception {
        database = app.create(
                directory.resolve("app.db"),
                "PRAGMA synchronous = OFF; CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT)");
        List<Consumer> consumers = List.of(
                new Consumer("eager", 1, 1000),
                new Consumer("steady", 0.5, 1000),
                new Consumer("piecemeal", 0.7, 3),
                new Consumer("rare", 0.03, 100),
                new Consumer("absent", 0, 1));
        try {
            start();
            for (Consumer consumer : consumers) {
                write();
                assertThat(send("PUT", consumer.name, "{\"settings\":{\"schemaChanges\":false}}")
                                .statusCode())
                        .isEqualTo(200);
            }
            for (int kills = Integer.getInteger("kills", 2); kills > 0; kills--) {
                for (int round = 30 + random.nextInt(200); round > 0 || (kills == 1 && stores() == 1); round--) {
                    write();
                    for (Consumer consumer : consumers) {
                        if (random.nextDouble() < consumer.eagerness) {
                            consumer.read(consumer.limit);
                        }
                    }
                }
                agent.destroyForcibly().waitFor();
                write();
                start();
            }
            List<String> expected = app.query(database, "SELECT id, v FROM t ORDER BY id");
            await().pollInSameThread()
                    .pollInterval(Duration.ofMillis(20))
                    .atMost(Duration.ofMinutes(2))
                    .until(() -> {
                        for (Consumer consumer : consumers) {
                            consumer.read(1000);
                        }
                        return consumers.stream()
                                .allMatch(consumer -> consumer.table().equals(expected));
                    });
        } finally {
            agent.destroyForcibly().waitFor();
        }
    }

    private void write() {
        int id = random.nextInt(300);
        String value = "printf('%%.*c%d', %d, '%c')"
                .formatted(random.nextInt(), 1 + random.nextInt(6000), 'a' + random.nextInt(26));
        app.execute(
                database,
                switch (random.nextInt(30)) {
                    case 0 -> "VACUUM";
                    case 11 -> "CREATE TABLE IF NOT EXISTS copy AS SELECT * FROM t LIMIT 9";
                    case 12 -> "DROP TABLE IF EXISTS copy";
                    case 1, 2 -> "PRAGMA wal_checkpoint(TRUNCATE)";
                    case 3, 4, 5, 6 -> "DELETE FROM t WHERE id BETWEEN %d AND %d".formatted(id, id + 8);
                    case 7, 8, 9, 10 -> "UPDATE t SET v = %s WHERE id BETWEEN %d AND %d".formatted(value, id, id + 12);
                    default -> "REPLACE INTO t VALUES (%d, %s)".formatted(id, value);
                });
    }

    private void start() throws IOException {
        Path log = directory.resolve("log");
        agent = Jvm.command(
                        List.of(),
                        Main.class,
                        "serve",
                        database,
                        "--state=" + directory.resolve("state"),
                        "--token-file=" + Files.writeString(directory.resolve("token"), TestAgent.TOKEN),
                        "--listen=127.0.0.1:0",
                        "--journal-max-bytes=1000000")
                .redirectError(log.toFile())
                .start();
        url = await().until(() -> Pattern.compile("serving at (\\S+)\n").matcher(Files.readString(log)), Matcher::find)
                .group(1);
    }

    private long stores() throws IOException {
        return StoreDirectory.list(directory.resolve("state")).stream()
                .filter(SharedStores::isShared)
                .count();
    }

    private HttpResponse<String> send(String method, String path, String body)
            throws IOException, InterruptedException {
        return http.send(
                HttpRequest.newBuilder(URI.create(url + "/v1/subscriptions/" + path))
                        .header("Authorization", "Bearer " + TestAgent.TOKEN)
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }
}
