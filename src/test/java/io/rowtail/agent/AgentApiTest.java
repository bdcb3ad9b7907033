package io.rowtail.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.rowtail.agent.protocol.Messages;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Reading a subscription, and its status. */
class AgentApiTest extends ApiFixture {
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
        await().until(() ->
                changes(MINE, "?wait=0").isEmpty() && status().get("lagMillis").asLong() == 0);
    }

    @Test
    void aFullJournalShowsAsLagAndIsCaughtUpWith() throws Exception {
        agent.journalMaxBytes = 50_000;
        agent.start();
        subscribe(MINE, "{'snapshot':'never'}");
        await().until(() -> {
            execute("INSERT INTO t(v) VALUES (randomblob(30000))");
            return status().at("/recording/problem").asText().contains("has reached its limit");
        });
        execute("INSERT INTO t VALUES (1000, 'last')");

        await().until(() -> status().get("lagMillis").asLong() > 0);

        await().until(() -> {
            List<JsonNode> lines = changes(MINE, "?wait=0");
            if (!lines.isEmpty()) {
                acknowledge(lines);
            }
            return lines.toString().contains("\"last\"}");
        });
    }

    @Test
    void aWaitingRequestEndsWithItsSubscription() throws Exception {
        agent.start();
        subscribe(MINE, "{'snapshot':'never'}");
        execute("INSERT INTO t VALUES (1, 'a')");
        JsonNode position = changes(MINE, "").get(0).get("position");
        CompletableFuture<HttpResponse<String>> waiting =
                CompletableFuture.supplyAsync(() -> send("GET", MINE + "/changes?from=" + position.asText(), ""));
        await().until(() -> status().get("acknowledged").equals(position));

        send("DELETE", MINE, "");

        assertThat(waiting.join().body()).contains("has just been dropped");
    }

    @Test
    void aSubscriptionOutlastsAGlobThatLeavesItsDatabaseOut() throws Exception {
        agent.start();
        subscribe(MINE, "{'snapshot':'never'}");
        agent.close();
        agent = TestAgent.forGlob(directory.resolve("state"), directory + "/*.sqlite")
                .start();
        execute("INSERT INTO t VALUES (1, 'a')");
        assertThat(send("GET", MINE + "?database=app.db", "").body()).contains("was not started with it");
        agent.close();

        agent = TestAgent.forGlob(directory.resolve("state"), directory + "/*.db")
                .start();

        assertThat(changes(MINE, "?database=app.db"))
                .map(line -> line.at("/after/v").asText())
                .containsExactly("a");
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
}
