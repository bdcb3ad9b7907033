package io.rowtail.connect;

import static io.rowtail.connect.Records.source;
import static io.rowtail.connect.Records.summaries;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.threephase.ThreePhase;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

class ThreePhaseModeTest extends ConnectorFixture {
    private static final String TABLES = """
            PRAGMA journal_mode = DELETE;
            CREATE TABLE a (id INTEGER, v, phase DEFAULT 0, deleted DEFAULT 0, PRIMARY KEY (id, phase));
            CREATE TABLE b (id INTEGER, v, phase DEFAULT 0, deleted DEFAULT 0, PRIMARY KEY (id, phase));
            CREATE TABLE plain (id);
            INSERT INTO plain VALUES (1);
            INSERT INTO a VALUES (1, 'x', 2, 0), (2, 'y', 2, 0);
            INSERT INTO b VALUES (1, 'x', 2, 0);""";
    private static final String A1 = "app.a {id=1} r {id=1, v='x'}";
    private static final String A2 = "app.a {id=2} r {id=2, v='y'}";
    private static final String B1 = "app.b {id=1} r {id=1, v='x'}";

    @Test
    void aChangesetIsOneTransactionOfOrdinaryEnvelopes() {
        start("provide.transaction.metadata=true");
        List<SourceRecord> snapshot = driver.store(driver.take(3));
        assertThat(summaries(snapshot)).containsExactly(A1, A2, B1);
        assertThat(snapshot).map(record -> source(record).get("snapshot")).containsExactly("true", "true", "last");

        execute("""
                BEGIN;
                INSERT INTO a VALUES (1, NULL, 0, 0), (2, NULL, 0, 1), (3, 'brief', 0, 1);
                INSERT INTO b VALUES (1, 'x', 0, 0), (2, 'new', 0, 0);
                COMMIT""");

        assertThat(summaries(Converters.assertRoundTrips(driver.take(6))))
                .containsExactly(
                        "BEGIN",
                        "app.a {id=2} d {id=2, v='y'}",
                        "app.a {id=2} tombstone",
                        "app.a {id=1} u {id=1, v='x'} > {id=1, v=null}",
                        "app.b {id=2} c {id=2, v='new'}",
                        "END");
    }

    @Test
    void aChangesetStaysAndRepeatsIdenticallyUntilItsLastOffsetIsStored() {
        start();
        next(3);
        execute("INSERT INTO a(id, v) VALUES (1, 'p'), (2, 'q'), (3, 'r')");
        List<SourceRecord> sent = driver.take(3);
        execute("INSERT INTO a(id, v) VALUES (3, 'newer')");

        for (int stored = 1; stored < 3; stored++) {
            List<SourceRecord> part = driver.store(sent.subList(0, stored));
            // The first round passes the offset on, and polls that would wrongly clean up run during the second.
            driver.awaitOffsetRounds(2, () -> driver.store(part));
            assertThat(driver.unread()).isEmpty();
            assertThat(app.query(database, "SELECT id FROM a WHERE phase = 1")).hasSize(3);
            assertThat(driver.start().take(3 - stored))
                    .map(ThreePhaseModeTest::identity)
                    .isEqualTo(sent.stream()
                            .skip(stored)
                            .map(ThreePhaseModeTest::identity)
                            .toList());
        }
        driver.close();
        driver.store(sent);
        driver.start();

        assertThat(next(1)).containsExactly("app.a {id=3} u {id=3, v='r'} > {id=3, v='newer'}");
        awaitSettled();
    }

    @Test
    void aSnapshotResumesAfterAnyRecord() {
        start("include.schema.changes=true");
        List<SourceRecord> all = driver.take(5);
        assertThat(summaries(all)).containsExactly("app", "app", A1, A2, B1);
        for (int stored = 1; stored < 5; stored++) {
            driver.store(all.subList(0, stored));
            assertThat(summaries(driver.start().take(5 - stored))).isEqualTo(summaries(all.subList(stored, 5)));
        }
    }

    @Test
    void largeTablesAndChangesetsArriveWhole() {
        createPhased(database, TABLES);
        String rows =
                "WITH RECURSIVE n(i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 1009) INSERT INTO b SELECT i, %s, 0 FROM n;";
        execute(rows.formatted("0, 2") + rows.formatted("1, 0"));
        driver.with("database.path=" + database, "capture.mode=three-phase", "max.batch.size=70")
                .start();
        assertThat(next(1003)).doesNotHaveDuplicates().allMatch(record -> record.contains(" r "));
        assertThat(next(1000)).doesNotHaveDuplicates().allMatch(record -> record.contains(" u "));
        awaitSettled();
    }

    @Test
    void aCheckpointThatHidesChangesStopsTheTaskUnlessANewSnapshotIsAllowed() {
        start();
        next(3);
        driver.close();
        execute("INSERT INTO a(id, v) VALUES (2, 'hidden')");
        ThreePhase.checkpoint(database, directory.resolve("replica.db"));

        assertThatThrownBy(() -> driver.start().take(1))
                .isInstanceOf(ConnectException.class)
                .hasMessageContainingAll("never sent", "when_needed");

        driver.with("snapshot.mode=when_needed").start();
        assertThat(next(3)).containsExactly(A1, "app.a {id=2} r {id=2, v='hidden'}", B1);
    }

    @Test
    void aCheckpointThatHidesNothingIsPassedOver() {
        start();
        next(3);
        ThreePhase.checkpoint(database, directory.resolve("replica.db"));
        execute("INSERT INTO b(id, v) VALUES (2, 'z')");
        assertThat(next(1)).containsExactly("app.b {id=2} c {id=2, v='z'}");
    }

    @Test
    void aChangesetThatAnotherConsumerCleansUpStopsTheTask() throws InterruptedException {
        start();
        next(3);
        execute("INSERT INTO a(id, v) VALUES (1, 'sent, but not stored')");
        driver.take(1);
        driver.close();
        ThreePhase.changeset(database, directory.resolve("changesets"), file -> {});

        assertThatThrownBy(() -> driver.start().take(1)).hasMessageContaining("another consumer");
    }

    @Test
    void aRestoredDatabaseStopsTheTaskUntilTheOffsetsAreReset() {
        start();
        next(3);
        Path backup = directory.resolve("backup.db");
        execute("VACUUM INTO '%s'; INSERT INTO a(id, v) VALUES (1, 'lost')".formatted(backup));
        next(1);
        driver.close();
        execute("restore from '%s'".formatted(backup));

        assertThatThrownBy(() -> driver.start().take(1)).hasMessageContaining("restored from a backup");

        driver.offsets.clear();
        driver.start();
        assertThat(next(3)).containsExactly(A1, A2, B1);
    }

    @Test
    void aTableThatIsAddedAlteredOrAskedForIsSnapshotted() {
        start("table.include.list=a");
        assertThat(next(2)).containsExactly(A1, A2);
        execute("INSERT INTO b(id, v) VALUES (1, 'unsent')");
        awaitSettled();

        driver.with("table.include.list=a,b").start();
        assertThat(next(1)).containsExactly("app.b {id=1} r {id=1, v='unsent'}");

        execute("ALTER TABLE b ADD COLUMN n INTEGER DEFAULT 7");
        assertThat(next(1)).containsExactly("app.b {id=1} r {id=1, v='unsent', n=7}");

        driver.with("snapshot.request.id=1", "snapshot.request.tables=a").start();
        assertThat(next(2)).containsExactly(A1, A2);

        driver.start();
        execute("INSERT INTO a(id, v) VALUES (3, 'z')");
        assertThat(next(1)).containsExactly("app.a {id=3} c {id=3, v='z'}");

        driver.with("snapshot.mode=always").start();
        assertThat(next(4)).allMatch(record -> record.contains(" r "));
    }

    @Test
    void customKeysAndSkippedOperationsApply() {
        start("snapshot.mode=no_data", "message.key.columns=a:v", "skipped.operations=u", "tombstones.on.delete=false");
        execute(
                "BEGIN; INSERT INTO a(id, v) VALUES (1, 'y'), (2, 'x'); INSERT INTO b(id, v) VALUES (1, 'skipped'), (2, 'z'); COMMIT");
        assertThat(next(5))
                .containsExactly(
                        "app.a {v='x'} d {id=1, v='x'}",
                        "app.a {v='y'} d {id=2, v='y'}",
                        "app.a {v='y'} c {id=1, v='y'}",
                        "app.a {v='x'} c {id=2, v='x'}",
                        "app.b {id=2} c {id=2, v='z'}");
        driver.pollUntil(
                () -> driver.metric("streaming", "NumberOfEventsFiltered").equals(1L));
    }

    @Test
    void aLockedDatabaseIsWaitedFor() {
        createPhased(database, TABLES);
        execute("BEGIN EXCLUSIVE");
        driver.with("database.path=" + database, "capture.mode=three-phase").start();
        driver.pollUntil(() -> log().contains("locked"));
        execute("COMMIT");
        next(3);

        execute("INSERT INTO b(id, v) VALUES (2, 'z'); BEGIN EXCLUSIVE");
        int before = log().length();
        driver.pollUntil(() -> log().substring(before).contains("Putting off a step"));
        execute("COMMIT");
        assertThat(next(1)).containsExactly("app.b {id=2} c {id=2, v='z'}");
    }

    @Test
    void lockedTenantsHoldUpNoOtherAndAreReported() {
        List<Path> locked = IntStream.range(0, 5) // One more than a task opens at once.
                .mapToObj(i -> directory.resolve(i + ".db"))
                .toList();
        for (Path tenant : locked) {
            createPhased(tenant, "PRAGMA synchronous = OFF; " + TABLES);
            app.execute(tenant, "BEGIN EXCLUSIVE");
        }
        createPhased(database, TABLES);
        driver.with("database.glob=" + directory.resolve("*.db"), "capture.mode=three-phase")
                .start();
        assertThat(next(3)).allMatch(record -> record.contains("app.db"));
        driver.pollUntil(
                () -> driver.metric("streaming", "NumberOfFailedDatabases").equals(5L));

        locked.forEach(tenant -> app.execute(tenant, "COMMIT"));
        assertThat(next(15)).doesNotHaveDuplicates();
    }

    @Test
    void aFleetGoesOnPastAFileWithoutThreePhaseTables() {
        app.create(directory.resolve("other.db"), "CREATE TABLE plain (id)");
        createPhased(database, TABLES);
        driver.with(
                        "database.glob=" + directory.resolve("*.db"),
                        "capture.mode=three-phase",
                        "transaction.boundary=connector")
                .start();
        next(3);
        execute("INSERT INTO b(id, v) VALUES (2, 'z')");
        assertThat(next(1)).containsExactly("app.b {_db='app.db', id=2} c {id=2, v='z', _db='app.db'}");
        assertThat(log()).contains("other.db has no three-phase table");
    }

    @Test
    void validationChecksTheTablesAndWritesNothing() {
        app.create(database, TABLES);
        assertThat(mistakes("table.include.list=a").get("database.path")).contains("Passing over \"a\", \"b\"");
        execute("DROP TABLE b");
        assertThat(mistakes("table.include.list=a")).isEmpty();
        assertThat(mistakes("table.include.list=plain")).containsOnlyKeys("table.include.list");
        assertThat(mistakes("column.exclude.list=a.phase")).containsOnlyKeys("column.exclude.list");
        assertThat(mistakes("snapshot.mode=initial_only")).containsOnlyKeys("snapshot.mode");
        assertThat(app.query(database, "SELECT name FROM sqlite_schema WHERE name GLOB '_rowtail*'"))
                .isEmpty();

        execute("DROP TABLE a");
        assertThat(mistakes("snapshot.mode=initial").get("database.path")).contains("three-phase setup");
    }

    @Test
    void aTableThatOnlyHasTheShapeIsNamedAndLeftAlone() {
        start();
        next(3);
        execute("""
                CREATE TABLE meter(id, phase, volts, deleted, PRIMARY KEY (id, phase));
                INSERT INTO meter VALUES (1, 0, 229, 0), (1, 1, 230, 0), (1, 2, 231, 0);
                INSERT INTO a VALUES (3, 'z', 0, 0)""");

        assertThat(next(1)).containsExactly("app.a {id=3} c {id=3, v='z'}");
        awaitSettled();
        assertThat(app.query(database, "SELECT volts FROM meter")).containsExactly("229", "230", "231");
        assertThat(log()).containsOnlyOnce("Passing over \"meter\"");
    }

    private Map<String, String> mistakes(String setting) {
        Map<String, String> settings = TaskDriver.parse(
                "topic.prefix=app", "database.path=" + database, "capture.mode= Three-Phase ", setting);
        return new SqliteSourceConnector()
                .validate(settings).configValues().stream()
                        .filter(value -> !value.errorMessages().isEmpty())
                        .collect(toMap(
                                ConfigValue::name,
                                value -> value.errorMessages().get(0)));
    }

    private void start(String... settings) {
        createPhased(database, "PRAGMA synchronous = OFF; " + TABLES);
        driver.with("database.path=" + database, "capture.mode=three-phase")
                .with(settings)
                .start();
    }

    private static void createPhased(Path file, String script) {
        app.create(file, script);
        List.of("a", "b").forEach(table -> ThreePhase.setup(file, table));
    }

    private void awaitSettled() {
        driver.pollUntil(
                () -> app.query(database, "SELECT id FROM a WHERE phase < 2 UNION SELECT id FROM b WHERE phase < 2")
                        .isEmpty());
    }

    private static List<Object> identity(SourceRecord record) {
        return List.of(summaries(List.of(record)), source(record), record.sourceOffset());
    }
}
