package io.rowtail;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.agent.TestAgent;
import io.rowtail.capture.Capture;
import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.Event;
import io.rowtail.cli.Main;
import io.rowtail.connect.TaskDriver;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import io.rowtail.testing.Application;
import io.rowtail.testing.Jvm;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What versions 0.1.0 and 0.2.0 left on disk and in Kafka still opens. The README beside the files says what they hold. */
class VersionOneFilesTest {
    private static final Path FILES = Path.of("src/test/resources/version1");
    private static final Path LATER_FILES = Path.of("src/test/resources/version1-0.2.0");
    private static final String HIDING = "column.exclude.list=users.password";
    private static final List<String> OWED_TO_CONNECTOR = List.of(
            "app.notes u {id=2,body=two,score=20.0} > {id=2,body=TWO,score=20.0}",
            "app.notes u {id=3,body=three,score=30.0} > {id=3,body=THREE,score=30.0}",
            "app.notes c null > {id=4,body=four,score=40.0}",
            "app.users c null > {id=2,name=bob}",
            "app.notes d {id=2,body=TWO,score=20.0} > null");
    private static final String FOX = "The quick brown fox jumps over the lazy dog, and then trots home!";

    private record StoredOffset(Map<String, Object> partition, Map<String, Object> offset) {}

    @TempDir
    Path directory;

    @Test
    void theLibraryResumesInsideATransactionAndCatchesUpPastTheUnfinishedOne() throws IOException {
        Path files = copy("wal");
        CaptureOptions options = new CaptureOptions()
                .store(files.resolve(".app.db-rowtail/test"))
                .snapshot(CaptureOptions.Snapshot.INITIAL);
        try (Capture capture = Capture.open(files.resolve("app.db"), options)) {
            assertThat(take(6, () -> capture.poll(100, Duration.ZERO)))
                    .map(VersionOneFilesTest::describe)
                    .containsExactly(
                            "COMMIT 3 notes (3, three, 30) > (3, THREE, 30)",
                            "COMMIT 3 notes () > (4, four, 40) last",
                            "COMMIT 4 tags schema",
                            "COMMIT 4 tags () > (red) last",
                            "CATCH_UP 5 notes (4, four, 40) > (4, late, 40)",
                            "CATCH_UP 5 tags () > (blue) last");
        }
    }

    @Test
    void theConnectorResumesFromItsOffsetWithTheTypesItSaved() throws IOException {
        try (TaskDriver driver = resume(copy("wal"))) {
            assertThat(take(5, driver::poll))
                    .map(VersionOneFilesTest::describe)
                    .containsExactly(
                            "3 app.notes u {id=3,body=three,score=30.0} > {id=3,body=THREE,score=30.0}",
                            "3 app.notes c null > {id=4,body=four,score=40.0}",
                            "4 app.tags c null > {name=red}",
                            "5 app.notes u {id=4,body=four,score=40.0} > {id=4,body=late,score=40.0}",
                            "5 app.tags c null > {name=blue}");
        }
    }

    @Test
    void theConnectorFinishesAChangesetFromItsOffset() throws IOException {
        try (TaskDriver driver = resume(copy("three-phase"), "capture.mode=three-phase")) {
            assertThat(take(3, () -> driver.store(driver.poll())))
                    .map(VersionOneFilesTest::describe)
                    .containsExactly(
                            "2 app.docs u {id=3,score=2.5} > {id=3,body=three,score=30.0}",
                            "2 app.docs u {id=4,body=four,score=3.5} > {id=4,body=four,score=40.0}",
                            "3 app.docs c null > {id=5,body=five,score=50.0}");
        }
    }

    @Test
    void theReplicaTakesTheOldChangesetsAndThenNewOnes() throws IOException {
        Path files = copy("three-phase");
        Path replica = files.resolve("replica.db");
        Path changesets = files.resolve("changesets");
        String rows = "SELECT id, body, score FROM docs ORDER BY id";
        try (Application application = new Application()) {
            assertThat(threePhase("apply", replica, changesets)).endsWith(replica + " is at number 3");
            assertThat(application.query(replica, rows))
                    .containsExactly("1|" + FOX + "|0.5", "3|null|2.5", "4|four|3.5");

            threePhase("changeset", files.resolve("app.db"), changesets);

            assertThat(threePhase("apply", replica, changesets)).endsWith(replica + " is at number 5");
            assertThat(application.query(replica, rows))
                    .containsExactly("1|one|10", "3|three|30", "4|four|40", "5|five|50");
        }
    }

    @Test
    void aLocalConnectorKeepsItsPlaceItsTypesAndWhatItHides() throws IOException {
        assertConnectorGoesOn(copy(LATER_FILES, "local", directory));
    }

    @Test
    void anAgentsSubscriptionsEachKeepTheirPlace() throws IOException {
        Path files = copy(LATER_FILES, "agent", directory);
        try (TestAgent agent =
                TestAgent.of(files.resolve("state"), files.resolve("app.db")).start()) {
            List<String> hidden = List.of(
                    "commit update {'id':2,'body':'TWO','score':20}",
                    "commit update {'id':3,'body':'THREE','score':30}",
                    "commit insert {'id':4,'body':'four','score':40}",
                    "commit insert {'id':2,'name':'bob'}",
                    "catch_up delete {'id':2,'body':'TWO','score':20}");
            assertThat(changes(agent, "hidden", 5)).isEqualTo(hidden);
            assertThat(changes(agent, "early", 10))
                    .startsWith("commit update {'id':1,'body':'one','score':10}")
                    .contains("commit delete {'id':1,'body':'one','score':10}")
                    .endsWith("commit insert {'id':2,'name':'bob','secret':'hunter2'}", hidden.get(4));
            assertConnectorGoesOn(
                    files, "database.path=app.db", "database.url=" + agent.url(), "database.token=" + TestAgent.TOKEN);
            Path token = Files.writeString(Files.createTempFile(directory, "token", null), TestAgent.TOKEN);
            assertReplicaGoesOn(files, agent.url(), "--token-file=" + token);
        }
    }

    @Test
    void aReplicaGoesOnWithItsStore() throws IOException {
        Path files = copy(LATER_FILES, "replica", directory);
        assertReplicaGoesOn(files, files.resolve("app.db"), "--verbose");
        assertThat(files.resolve(".app.db-rowtail").toFile().list((folder, name) -> !name.startsWith(".")))
                .hasSize(1);
    }

    private static void assertConnectorGoesOn(Path files, String... settings) throws IOException {
        String[] all = Stream.concat(Stream.of(HIDING, "tombstones.on.delete=false"), Stream.of(settings))
                .toArray(String[]::new);
        try (TaskDriver driver = resume(files, all)) {
            assertThat(take(5, driver::poll))
                    .map(record -> describe(record).split(" ", 2)[1])
                    .isEqualTo(OWED_TO_CONNECTOR);
        }
    }

    private static void assertReplicaGoesOn(Path files, Object source, String option) {
        Path replica = files.resolve("replica.db");
        run("replicate", "--once", option, source, replica);
        try (Application application = new Application()) {
            assertThat(application.query(replica, "SELECT * FROM notes UNION ALL SELECT * FROM users"))
                    .containsExactly("3|THREE|30", "4|four|40", "1|ann|hunter1", "2|bob|hunter2");
        }
    }

    /** Asks again, without acknowledging, until that many have come. */
    private static List<String> changes(TestAgent agent, String subscription, int count) {
        HttpRequest request = HttpRequest.newBuilder(
                        URI.create(agent.url() + "/v1/subscriptions/" + subscription + "/changes"))
                .header("Authorization", "Bearer " + TestAgent.TOKEN)
                .build();
        HttpClient http = HttpClient.newHttpClient();
        List<JsonNode> lines = await().until(
                        () -> new ObjectMapper()
                                .readerFor(JsonNode.class)
                                .<JsonNode>readValues(http.send(request, BodyHandlers.ofString())
                                        .body())
                                .readAll(),
                        all -> all.size() >= count);
        return lines.stream()
                .map(line -> "%s %s %s"
                        .formatted(
                                line.get("kind").asText(),
                                line.get("op").asText(),
                                line.get(line.hasNonNull("after") ? "after" : "before"))
                        .replace('"', '\''))
                .toList();
    }

    private Path copy(String folder) throws IOException {
        return copy(FILES, folder, directory);
    }

    static Path copy(Path release, String folder, Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(release.resolve(folder))) {
            for (Path file : files.toList()) {
                Files.copy(file, directory.resolve(release.relativize(file)));
            }
        }
        return directory.resolve(folder);
    }

    static TaskDriver resume(Path files, String... settings) throws IOException {
        StoredOffset stored =
                new ObjectMapper().readValue(files.resolve("offset.json").toFile(), StoredOffset.class);
        TaskDriver driver = new TaskDriver()
                .with("database.path=" + files.resolve("app.db"), "include.schema.changes=false")
                .with(settings);
        driver.store(List.of(new SourceRecord(stored.partition, stored.offset, "app", null, null)));
        return driver.start();
    }

    private static <T> List<T> take(int atLeast, Callable<List<T>> poll) {
        List<T> taken = new ArrayList<>();
        await().pollInSameThread().untilAsserted(() -> {
            taken.addAll(poll.call());
            assertThat(taken).hasSizeGreaterThanOrEqualTo(atLeast);
        });
        return taken;
    }

    private static List<String> threePhase(String command, Path database, Path changesets) {
        return run("three-phase", command, database, changesets);
    }

    static List<String> run(Object... arguments) {
        Process process = Jvm.start(Main.class, arguments);
        List<String> output = process.inputReader().lines().toList();
        assertThat(process.onExit().join().exitValue()).isZero();
        return output;
    }

    private static String describe(Event event) {
        String change =
                event.change() instanceof RowChange row ? show(row.before()) + " > " + show(row.after()) : "schema";
        return "%s %d %s %s%s"
                .formatted(
                        event.transaction().kind(),
                        event.transaction().number(),
                        event.change().table().name(),
                        change,
                        event.last() ? " last" : "");
    }

    private static String show(Row row) {
        return Stream.ofNullable(row)
                .flatMap(present -> present.values().stream())
                .map(value -> value instanceof Value.Int number
                        ? Long.toString(number.value())
                        : ((Value.Text) value).value())
                .collect(joining(", ", "(", ")"));
    }

    private static String describe(SourceRecord record) {
        Struct value = (Struct) record.value();
        return "%s %s %s %s > %s"
                .formatted(
                        value.getStruct("source").get("txId"),
                        record.topic(),
                        value.get("op"),
                        value.get("before"),
                        value.get("after"))
                .replace("Struct{", "{");
    }
}
