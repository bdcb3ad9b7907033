package io.rowtail.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.rowtail.capture.engine.SharedStores;
import io.rowtail.store.StoreDirectory;
import io.rowtail.store.StoreSummary;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Several subscriptions of one database. */
class SharedRecordingTest extends ApiFixture {
    private static final String OTHER = "/v1/subscriptions/other";
    private static final String CHANGES = "{'snapshot':'never','selection':{'table.include.list':'t'}}";
    private static final String ROWS = "{'schemaChanges':false,'selection':{'table.include.list':'t'}}";

    private final Map<String, String> positions = new HashMap<>();

    @Test
    void aNewOrResetOneStartsAtOnceInTheSameStoreWhichGoesWithTheLast() throws IOException {
        agent.start();
        subscribe(MINE, CHANGES);
        execute("INSERT INTO t VALUES (1, 'a')");
        assertThat(changes(MINE, "")).hasSize(1);
        List<Path> first = stores();

        assertThat(put(OTHER, CHANGES).body()).contains("\"state\":\"following\"");
        execute("INSERT INTO t VALUES (2, 'b')");
        assertThat(take(OTHER, 1)).containsExactly("commit insert 2");
        assertThat(send("PUT", OTHER, "{\"afresh\":\"always\",\"settings\":" + ROWS.replace('\'', '"') + "}")
                        .body())
                .contains("\"state\":\"following\"");
        assertThat(send("GET", OTHER + "/changes?from=" + positions.remove(OTHER), "")
                        .statusCode())
                .isEqualTo(410);
        assertThat(take(OTHER, 2)).containsExactly("snapshot insert 1", "snapshot insert 2");
        assertThat(take(MINE, 2)).containsExactly("commit insert 1", "commit insert 2");
        assertThat(stores()).hasSize(1).isEqualTo(first);
        assertThat(StoreSummary.read(first.get(0)))
                .map(cursor -> SavedStores.subscriptionOf(cursor).orElseThrow())
                .containsExactly("subscription mine", "subscription other");

        send("DELETE", MINE, "");
        execute("DELETE FROM t WHERE id = 1");
        assertThat(take(OTHER, 1)).containsExactly("commit delete 1");
        send("DELETE", OTHER, "");
        assertThat(stores()).isEmpty();
    }

    @Test
    void aStalledOneAloneGetsACatchUpWithItsDeletes() throws IOException {
        agent.journalMaxBytes = 300_000;
        agent.start();
        subscribe(MINE, CHANGES);
        subscribe(OTHER, CHANGES);
        execute("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        assertThat(take(OTHER, 1)).containsExactly("commit insert 1");
        take(MINE, 2);

        for (int i = 0; i < 4; i++) {
            execute("UPDATE t SET v = randomblob(90000) WHERE id = 2");
            assertThat(take(MINE, 1)).containsExactly("commit update 2");
        }
        await().until(() -> log().contains("to a copy of it"));
        execute("UPDATE t SET v = 'c' WHERE id = 2; DELETE FROM t WHERE id = 1");

        assertThat(take(MINE, 2)).containsExactly("commit update 2", "commit delete 1");
        assertThat(stores()).hasSize(2);
        await().until(() -> send("GET", OTHER, "").body().contains("has reached its limit"));
        // The store that it has left folds past the version that its last reader indexed.
        await().until(() -> stores().stream()
                .anyMatch(store -> store.resolve("base").toFile().length() > 90_000));
        assertThat(take(OTHER, 7))
                .startsWith("commit insert 2", "commit update 2")
                .endsWith("commit update 2", "catch_up delete 1", "catch_up update 2");
    }

    @Test
    void oneThatAsksForOtherLimitsLeavesAndStopsNobodyElse() throws IOException {
        agent.start();
        subscribe(MINE, CHANGES);
        subscribe(OTHER, CHANGES);
        execute("INSERT INTO t VALUES (1, 'a')");
        take(MINE, 1);
        put(OTHER, "{'snapshot':'never','journalMaxBytes':1}");
        await().until(() -> log().contains("to a copy of it"));
        execute("INSERT INTO t VALUES (2, 'b')");
        assertThat(take(MINE, 1)).containsExactly("commit insert 2");
        await().until(() -> send("GET", OTHER, "").body().contains("has reached its limit"));
        assertThat(take(OTHER, 2)).containsExactly("commit insert 1", "catch_up insert 2");
    }

    @Test
    void oneThatComesWhileTheStoreIsBehindGetsNothingFromBeforeItsTime() throws IOException {
        agent.start();
        subscribe(MINE, CHANGES);
        app.disconnect(database);
        agent.close();
        execute("INSERT INTO t VALUES (1, 'early'); INSERT INTO vault VALUES (zeroblob(50000000))");
        app.disconnect(database);
        agent.start();
        subscribe(OTHER, CHANGES);
        execute("INSERT INTO t VALUES (2, 'late')");

        assertThat(take(OTHER, 1)).containsExactly("commit insert 2");
        assertThat(take(MINE, 2)).containsExactly("catch_up insert 1", "commit insert 2");
        assertThat(stores()).hasSize(1);
    }

    @Test
    void aRepeatedRequestReadsOnlyItsChanges() throws IOException {
        execute(
                "WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 4000) INSERT INTO t SELECT i, randomblob(3000) FROM n");
        agent.start();
        subscribe(MINE, CHANGES);
        execute(
                "BEGIN; DELETE FROM t WHERE id <= 3; INSERT INTO t VALUES (9000, randomblob(9000)); ALTER TABLE vault ADD silver; COMMIT");
        List<JsonNode> first = changes(MINE, "");
        damageBase(100); // Indexing the table again would come upon it. The cache has only the last 8 MiB.

        assertThat(first).hasSize(4);
        assertThat(changes(MINE, "")).isEqualTo(first);
        assertThat(changes(MINE, "")).isEqualTo(first);
        agent.start();
        assertThat(send("GET", MINE + "/changes", "").body()).contains("is damaged at page 100");
    }

    @Test
    void startingAfreshLeavesADamagedStore() throws IOException {
        execute("INSERT INTO t VALUES (1, 'a')");
        agent.start();
        subscribe(MINE, CHANGES);
        subscribe(OTHER, "{'snapshot':'never','selection':{'table.include.list':'vault'}}");
        damageBase(2);
        assertThat(send("GET", MINE + "/changes", "").statusCode()).isEqualTo(410);

        send("PUT", MINE, "{\"afresh\":\"always\",\"settings\":" + ROWS.replace('\'', '"') + "}");
        assertThat(take(MINE, 1)).containsExactly("snapshot insert 1");
    }

    @Test
    void allThatMeetACorruptVersionGoOnOnceTheDatabaseIsRepaired() throws IOException {
        execute("INSERT INTO t VALUES (1, 'a')");
        agent.start();
        subscribe(MINE, CHANGES);
        subscribe(OTHER, CHANGES);
        app.disconnect(database);
        agent.close();
        byte[] sound = Files.readAllBytes(database);
        byte[] corrupt = sound.clone();
        corrupt[4096] = 0;
        Files.write(database, corrupt);
        agent.start();
        for (String path : List.of(MINE, OTHER)) {
            assertThat(send("GET", path + "/changes", "").body()).contains("is corrupt at page 2");
        }

        Files.move(Files.write(directory.resolve("sound"), sound), database, StandardCopyOption.REPLACE_EXISTING);
        execute("UPDATE t SET v = 'b'");

        Map<String, String> answers = new HashMap<>(Map.of(MINE, "", OTHER, ""));
        await().untilAsserted(() -> {
            answers.replaceAll(
                    (path, old) -> send("GET", path + "/changes?wait=0", "").body());
            assertThat(answers.values())
                    .allSatisfy(answer -> assertThat(answer).contains("\"v\":\"a\"", "\"v\":\"b\""));
        });
    }

    @Test
    void aMissingStoreIsLoudAndCanBePutBack() throws IOException {
        agent.start();
        subscribe(MINE, CHANGES);
        agent.close();
        Path store = stores().get(0);
        Path away = Files.move(store, directory.resolve("away"));
        agent.start();
        assertThat(send("GET", MINE + "/changes", "").statusCode()).isEqualTo(410);

        execute("INSERT INTO t VALUES (1, 'a')");
        agent.close();
        Files.move(away, store);
        agent.start();
        assertThat(changes(MINE, "")).hasSize(1);
    }

    private void damageBase(int page) throws IOException {
        try (RandomAccessFile base =
                new RandomAccessFile(stores().get(0).resolve("base").toFile(), "rw")) {
            base.seek((page - 1) * 4096L + 4000);
            base.writeLong(0x1234_5678_9abc_def0L);
        }
    }

    /** Reads so many changes, and acknowledges them. */
    private List<String> take(String path, int count) {
        List<String> taken = new ArrayList<>();
        await().pollInSameThread().pollDelay(Duration.ZERO).until(() -> {
            String from = positions.containsKey(path) ? "&from=" + positions.get(path) : "";
            for (JsonNode line : changes(path, "?wait=1&limit=" + (count - taken.size()) + from)) {
                JsonNode row = line.get(line.hasNonNull("after") ? "after" : "before");
                taken.add(line.get("kind").asText() + " " + line.get("op").asText() + " " + row.get("id"));
                positions.put(path, line.get("position").asText());
            }
            return taken.size() == count;
        });
        send("POST", path + "/acknowledge", "{\"position\":\"" + positions.get(path) + "\"}");
        return taken;
    }

    private List<Path> stores() throws IOException {
        return StoreDirectory.list(directory.resolve("state")).stream()
                .filter(SharedStores::isShared)
                .toList();
    }
}
