package io.rowtail.connect;

import static io.rowtail.connect.Records.headers;
import static io.rowtail.connect.Records.summaries;
import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.threephase.ThreePhase;
import java.util.List;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a sink that keeps rows by key, and ignores definitions, needs to be sent. */
class MigrationsTest extends ConnectorFixture {
    private static final String TAGS =
            "CREATE TABLE Tags (id INTEGER PRIMARY KEY, v TEXT); INSERT INTO Tags VALUES (1, 'a'), (2, 'b')";
    private static final String LOWER_CASE = "ALTER TABLE Tags RENAME TO tmp; ALTER TABLE tmp RENAME TO tags;";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t DROP COLUMN c | ALTER TABLE t ADD COLUMN c TEXT",
                "ALTER TABLE t RENAME COLUMN c TO C2; ALTER TABLE t DROP COLUMN C2 | ALTER TABLE t ADD COLUMN c TEXT",
                "ALTER TABLE t RENAME COLUMN c TO d; UPDATE t SET d = NULL | ALTER TABLE t RENAME COLUMN d TO c"
            })
    void aColumnThatComesBackOverwritesItsOldValuesEvenAfterARestart(String migration) {
        follow("CREATE TABLE t (id INTEGER PRIMARY KEY, c TEXT); INSERT INTO t VALUES (1, 'OLD'), (2, 'OLD')");
        execute(migration.split("\\|", 2)[0] + "; INSERT INTO t (id) VALUES (3)");
        driver.store(driver.takeThrough(record -> Records.show(record.key()).equals("{id=3}")));
        driver.start();

        execute(migration.split("\\|", 2)[1]);

        assertThat(next(1)).containsExactly("app.t {id=1} u {id=1, c=null} > {id=1, c=null}");
        driver.start();
        assertThat(Records.rows(driver.take(2))).containsExactly("{id=2, c=null}", "{id=3, c=null}");
    }

    @Test
    void otherAddedAndDroppedColumnsYieldNoRowEvent() {
        follow(TAGS, "snapshot.mode=no_data");
        execute("ALTER TABLE Tags ADD COLUMN w; ALTER TABLE Tags DROP COLUMN v; INSERT INTO Tags VALUES (3, 'c')");

        assertThat(next(1)).containsExactly("app.Tags {id=3} c {id=3, w='c'}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "tag_id INTEGER PRIMARY KEY, v TEXT",
                "id TEXT PRIMARY KEY, v TEXT",
                "id INTEGER, v TEXT, PRIMARY KEY (id, v)",
                "id INTEGER, v TEXT"
            })
    void aNewKeyIsSeenBeforeAnyRowIsDeleted(String columns) {
        follow(TAGS, "snapshot.mode=no_data", "tombstones.on.delete=false");
        execute("""
                BEGIN; CREATE TABLE fresh (%s); INSERT INTO fresh SELECT * FROM Tags;
                DROP TABLE Tags; ALTER TABLE fresh RENAME TO Tags; COMMIT""".formatted(columns));
        List<SourceRecord> records = driver.take(5);

        assertThat(records).map(record -> Records.value(record).get("op")).containsExactly("c", "d", "d", "u", "c");
        assertThat(records.get(0).keySchema()).isNotEqualTo(records.get(1).keySchema());
        assertThat(records.get(3).key()).isEqualTo(records.get(0).key());
        assertThat(records.subList(3, 5))
                .map(record -> Records.after(record).get("v"))
                .containsExactly("a", "b");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"DATETIME|DATE|'2024-03-01'", "DECIMAL(9,2)|DECIMAL(9,4)|1.5"},
            quoteCharacter = '"')
    void soIsAKeyOfAnotherDeclaredTypeWithTheSameAffinity(String was, String now, String key) {
        follow(
                "CREATE TABLE t (k %s PRIMARY KEY); INSERT INTO t VALUES (%s)".formatted(was, key),
                "tombstones.on.delete=false");
        SourceRecord old = driver.take(1).get(0);
        execute("""
                BEGIN; CREATE TABLE fresh (k %s PRIMARY KEY); INSERT INTO fresh SELECT * FROM t;
                DROP TABLE t; ALTER TABLE fresh RENAME TO t; COMMIT""".formatted(now));
        List<SourceRecord> records = driver.take(3);

        assertThat(records).map(record -> Records.value(record).get("op")).containsExactly("c", "d", "u");
        assertThat(records.get(1).key())
                .isEqualTo(old.key())
                .isNotEqualTo(records.get(2).key());
    }

    @Test
    void aChangeOfLetterCaseIsNoRename() {
        follow(TAGS, "snapshot.mode=no_data");
        execute("BEGIN; " + LOWER_CASE + " UPDATE tags SET v = 'c' WHERE id = 2; COMMIT");
        assertThat(next(1)).containsExactly("app.Tags {id=2} u {id=2, v='b'} > {id=2, v='c'}");

        driver.start();
        execute("INSERT INTO tags VALUES (3, 'd')");
        SourceRecord record = driver.take(1).get(0);

        assertThat(record.topic()).isEqualTo("app.Tags");
        assertThat(Records.source(record).get("table")).isEqualTo("Tags");
    }

    @Test
    void inSeveralCommitsItKeepsTheTopicToo() {
        follow(TAGS, "snapshot.mode=no_data", "tombstones.on.delete=false");
        execute(LOWER_CASE + "INSERT INTO tags VALUES (3, 'c')");

        assertThat(next(1)).containsExactly("app.Tags {id=3} c {id=3, v='c'}");
    }

    @Test
    void aThreePhaseTableKeepsItsTopicToo() {
        start("three-phase");
        driver.store(driver.take(2));

        execute("BEGIN; " + LOWER_CASE + " COMMIT");

        assertThat(driver.take(2)).map(SourceRecord::topic).containsOnly("app.Tags");
    }

    @Test
    void aRowThatMovesToAnotherKeyHasDebeziumsHeaders() {
        follow(TAGS + ", (3, 'same'), (4, 'same')", "snapshot.mode=no_data");
        execute(
                "BEGIN; UPDATE Tags SET id = id + 10 WHERE id <> 2; DELETE FROM Tags WHERE id = 2; INSERT INTO Tags VALUES (20, 'c'); COMMIT");

        assertThat(driver.take(12))
                .filteredOn(record -> !record.headers().isEmpty())
                .map(record -> Records.show(record.key()) + headers(record))
                .containsExactly(
                        "{id=1}[__debezium.newkey={id=11}]",
                        "{id=1}[__debezium.newkey={id=11}]",
                        "{id=11}[__debezium.oldkey={id=1}]");
    }

    @Test
    void threePhaseCaptureFindsTheSameMovesAlsoAfterARestart() {
        start("three-phase", "tombstones.on.delete=false");
        driver.store(driver.take(2));
        execute("""
                INSERT INTO Tags (id, v, deleted)
                VALUES (1, NULL, 1), (11, 'a', 0), (2, 'b', 1), (12, 'b', 0), (13, 'b', 0), (14, 'a', 1)""");

        assertThat(driver.store(driver.take(1)))
                .map(record -> Records.show(record.key()) + headers(record))
                .containsExactly("{id=1}[__debezium.newkey={id=11}]");
        assertThat(driver.start().take(4))
                .map(record -> Records.show(record.key()) + headers(record))
                .containsExactly("{id=2}[]", "{id=11}[__debezium.oldkey={id=1}]", "{id=12}[]", "{id=13}[]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"wal", "three-phase"})
    void theHeadersHoldAHashedKeyAsItsHash(String mode) {
        start(
                mode,
                "message.key.columns=Tags:v",
                "column.mask.hash.MD5.with.salt.s=Tags.v",
                "tombstones.on.delete=false");
        driver.store(driver.take(2));
        execute("REPLACE INTO Tags (id, v) VALUES (1, 'SECRET')");
        List<SourceRecord> records = driver.take(2);

        assertThat(headers(records.get(0)))
                .containsExactly(
                        "__debezium.newkey=" + Records.show(records.get(1).key()));
        assertThat(headers(records.get(1)))
                .containsExactly(
                        "__debezium.oldkey=" + Records.show(records.get(0).key()));
        assertThat(headers(records.get(0)).toString()).doesNotContain("SECRET");
    }

    @ParameterizedTest
    @ValueSource(strings = {"wal", "three-phase"})
    void aSnapshotBeginsWithATruncateEventWhereThatIsAllowed(String mode) {
        start(mode, "skipped.operations=none");

        assertThat(summaries(Converters.assertRoundTrips(driver.store(driver.take(3)))))
                .containsExactly(
                        "app.Tags null t", "app.Tags {id=1} r {id=1, v='a'}", "app.Tags {id=2} r {id=2, v='b'}");
    }

    @Test
    void anEmptyTableIsTruncatedTooAndItsTypesStayOpen() {
        follow("CREATE TABLE t (id PRIMARY KEY, at DATETIME)", "skipped.operations=d", "include.schema.changes=true");
        execute("INSERT INTO t VALUES (1, 5)");

        assertThat(next(3)).containsExactly("app", "app.t null t", "app.t {id=1} c {id=1, at=5.0}");
    }

    @Test
    void aTopicThatOtherDatabasesShareIsNeverTruncated() {
        follow(TAGS, "skipped.operations=none", "database.namespace=web1");
        assertThat(next(2).get(0)).contains(" r ");

        driver.with("topic.per.database=true", "snapshot.request.id=1").start();

        assertThat(next(1)).containsExactly("app.web1_u002fapp.db.Tags null t");
    }

    private void start(String mode, String... settings) {
        app.create(database, TAGS);
        if (mode.equals("three-phase")) {
            ThreePhase.setup(database, "Tags");
        }
        driver.with("database.path=" + database, "capture.mode=" + mode)
                .with(settings)
                .start();
    }
}
