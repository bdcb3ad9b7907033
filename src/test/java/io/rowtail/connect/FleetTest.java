package io.rowtail.connect;

import static io.rowtail.connect.Records.summaries;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.testing.Jvm;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FleetTest extends ConnectorFixture {
    private static final String TENANT =
            "PRAGMA synchronous = OFF; CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1);";

    @BeforeEach
    void matchEveryFile() {
        driver.with("database.glob=" + directory + "/**/*");
    }

    @Test
    void tenantsShareTopicAndSchemaButNotKeys() throws IOException {
        tenant("a.db");
        Files.createDirectory(directory.resolve("eu"));
        tenant("eu/a.db");

        List<SourceRecord> records = driver.start().take(2);

        assertThat(summaries(records)).containsExactlyInAnyOrder(row("a.db", "r", 1), row("eu/a.db", "r", 1));
        assertThat(records.get(0).valueSchema()).isSameAs(records.get(1).valueSchema());
        assertThat(records.get(0).sourcePartition()).isNotEqualTo(records.get(1).sourcePartition());
    }

    @Test
    void namespaceAndTopicPerDatabaseKeepHostsApart() {
        tenant("a.db");

        driver.with("database.namespace=web-1", "topic.per.database=true").start();

        assertThat(next(1))
                .containsExactly("app.web-1_u002fa.db.t {_db='web-1/a.db', id=1} r {id=1, _db='web-1/a.db'}");
    }

    @Test
    void topicsOfDatabasesDifferInMoreThanDotsAndUnderscores() {
        tenant("a.b.db");
        tenant("a_b.db");

        assertThat(driver.with("topic.per.database=true").start().take(2))
                .map(SourceRecord::topic)
                .containsExactlyInAnyOrder("app.a_u002eb.db.t", "app.a_b.db.t");
    }

    @Test
    void sideFilesStoresAndSecondPathsNeverMatch() throws IOException {
        assumeLocal();
        Path real = tenant("m.db");
        driver.start().take(1);
        Files.createSymbolicLink(directory.resolve("a-link.db"), real);
        Files.createLink(directory.resolve("b-hard.db"), real);
        Files.createSymbolicLink(directory.resolve("loop"), directory);
        Files.writeString(Files.createDirectories(directory.resolve("state/x")).resolve("base"), "");
        Files.writeString(directory.resolve("old.db-journal"), "");
        ConnectorConfig config = new ConnectorConfig(TaskDriver.parse(
                "topic.prefix=app", "database.glob=" + directory + "/**", "state.dir=" + directory.resolve("state")));

        assertThat(config.databases().present()).extracting(NamedDatabase::name).containsExactly("m.db");
    }

    @Test
    void filesComeAndGoWithoutARestartOrDeletes() throws IOException {
        Path old = tenant("old.db");
        driver.start();
        next(1);
        app.disconnect(old);
        Files.delete(old);
        Path fresh = tenant("new.db");

        assertThat(next(1)).containsExactly(row("new.db", "r", 1));
        driver.pollUntil(() -> log().contains("Releasing " + named(old)));
        app.execute(fresh, "INSERT INTO t VALUES (2)");
        assertThat(next(1)).containsExactly(row("new.db", "c", 2));
        assertThat(old).doesNotExist();
    }

    @Test
    void fileThatComesBackRepeatsNothing() throws IOException {
        Path real = tenant("a.sqlite");
        Path link = Files.createSymbolicLink(directory.resolve("a.db"), real);
        driver.with("database.glob=" + directory + "/*.db").start().take(1);
        Files.delete(link);
        driver.pollUntil(() -> driver.metric("streaming", "NumberOfDatabases").equals(0L));

        // No offset has been stored yet.
        app.execute(real, "INSERT INTO t VALUES (2)");
        Files.createSymbolicLink(link, real);

        assertThat(next(1)).containsExactly(row("a.db", "c", 2));
    }

    @Test
    void nameThatTheLocaleCannotSpellIsExplained() throws Exception {
        tenant("good.db");
        Process copies = new ProcessBuilder("sh", "-c", "n=$(printf '\\377'); cp good.db $n.db; ln $n.db $n$n.db")
                .directory(directory.toFile())
                .start();
        assertThat(copies.waitFor()).isZero();
        driver.start();

        assertThat(next(1)).containsExactly(row("good.db", "r", 1));
        driver.pollUntil(() -> log().contains("Cannot follow"));
        assertThat(log()).contains("LC_ALL");
    }

    @Test
    void brokenFileStopsOnlyItselfAndIsRetried() throws IOException {
        tenant("good.db");
        Path bad = Files.writeString(directory.resolve("bad.db"), "plain text\n".repeat(100));
        driver.start();

        assertThat(next(1)).containsExactly(row("good.db", "r", 1));
        driver.pollUntil(
                () -> driver.metric("streaming", "NumberOfFailedDatabases").equals(1L));
        assertThat(log()).contains("Cannot follow " + named(bad), "not a SQLite database");

        Files.move(Local.run(directory.resolve("repaired"), TENANT), bad, StandardCopyOption.REPLACE_EXISTING);
        assertThat(next(1)).containsExactly(row("bad.db", "r", 1));
        assertThat(driver.metric("streaming", "NumberOfFailedDatabases")).isEqualTo(0L);
    }

    @Test
    void retriesOfAStuckDatabaseRepeatAndSkipNothing() {
        Path good = tenant("good.db");
        app.create(
                directory.resolve("stuck.db"),
                "CREATE TABLE big (b); INSERT INTO big VALUES (1), (zeroblob(9000)), (3)");
        driver.with("record.max.bytes=8000").start().take(2);

        // No offset is stored, so each retry reads the first row again.
        driver.pollUntil(() -> log().contains("its largest column is b"));
        driver.awaitOffsetRounds(2, () -> {});
        app.execute(good, "INSERT INTO t VALUES (2)");

        assertThat(next(1)).containsExactly(row("good.db", "c", 2));
        assertThat(log()).containsOnlyOnce("its largest column is b");
    }

    @Test
    void changingTheNumberOfTasksLosesAndRepeatsNothing() {
        List<Path> tenants =
                IntStream.range(0, 6).mapToObj(i -> tenant(i + ".db")).toList();
        driver.with("tasks.max=3").start();
        assertThat(next(6)).doesNotHaveDuplicates();

        driver.with("tasks.max=2").start();
        tenants.forEach(tenant -> app.execute(tenant, "INSERT INTO t VALUES (2)"));

        assertThat(next(6))
                .containsExactlyInAnyOrderElementsOf(IntStream.range(0, 6)
                        .mapToObj(i -> row(i + ".db", "c", 2))
                        .toList());
        assertThat(log()).doesNotContain("Waiting for the store");
    }

    @Test
    void largeSnapshotDoesNotStarveAnotherDatabase() {
        Path small = tenant("small.db");
        app.create(directory.resolve("large.db"), """
                CREATE TABLE big (n);
                WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 200000) INSERT INTO big SELECT n FROM s""");
        driver.with("max.batch.size=2")
                .start()
                .takeThrough(record -> record.topic().equals("app.big"));

        app.execute(small, "INSERT INTO t VALUES (2)");

        assertThat(driver.takeThrough(record -> summaries(List.of(record)).contains(row("small.db", "c", 2))))
                .hasSizeLessThan(150_000);
    }

    @Test
    void taskFailsWhereTheDirectoryIsAbsent() {
        assumeLocal();
        assertThatThrownBy(driver.with("database.glob=" + directory + "/absent/*.db")::start)
                .isInstanceOf(ConnectException.class)
                .hasMessageContainingAll(directory + "/absent", "host that holds its databases");
    }

    @Test
    void runningOutOfDescriptorsNamesTheLimitAndSparesTheOpenDatabases() throws Exception {
        IntStream.range(0, 40).forEach(i -> tenant(i + ".db"));
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -n 300 && exec \"$@\"", "sh"));
        command.addAll(Jvm.command(List.of("-Dorg.slf4j.simpleLogger.logFile=System.out"), FleetTest.class, directory)
                .command());

        Process worker = new ProcessBuilder(command).redirectErrorStream(true).start();

        assertThat(worker.getInputStream())
                .asString(UTF_8)
                .contains("limit of 300 open files", "ulimit -n")
                .doesNotContain("Too many open files");
        assertThat(worker.waitFor()).isZero();
    }

    /** The worker of the test above. */
    public static void main(String[] args) {
        try (TaskDriver worker =
                new TaskDriver().with("database.glob=" + args[0] + "/*.db").start()) {
            worker.take(1);
            worker.pollUntil(() -> (long) worker.metric("streaming", "NumberOfFailedDatabases") > 0);
        }
    }

    private Path tenant(String name) {
        return app.create(directory.resolve(name), TENANT);
    }

    private static String row(String database, String op, int id) {
        return "app.t {_db='%s', id=%d} %s {id=%d, _db='%s'}".formatted(database, id, op, id, database);
    }

    /** As the log calls it. */
    private Path named(Path file) {
        return driver.agent == null ? file : file.getFileName();
    }
}
