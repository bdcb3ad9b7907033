package io.rowtail.connect;

import static io.rowtail.connect.Records.source;
import static io.rowtail.connect.Records.summaries;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.testing.Jvm;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

class ResumeTest extends ConnectorFixture {
    private static final String TABLES = """
            CREATE TABLE a (id INTEGER PRIMARY KEY); INSERT INTO a VALUES (1);
            CREATE TABLE b (id INTEGER PRIMARY KEY); INSERT INTO b VALUES (1);""";
    private static final String A1 = "app.a {id=1} r {id=1}";
    private static final String B1 = "app.b {id=1} r {id=1}";

    @Test
    void crashAfterAnyRecordLosesAndRepeatsNothing() {
        follow(TABLES, "provide.transaction.metadata=true");
        next(2);
        execute("BEGIN; DELETE FROM a; DELETE FROM b; COMMIT");
        List<SourceRecord> all = driver.take(6);

        for (int sent = 0; sent < 5; sent++) {
            driver.store(List.of(all.get(sent)));
            List<SourceRecord> rest = all.subList(sent + 1, all.size());
            assertThat(summaries(driver.start().take(rest.size()))).isEqualTo(summaries(rest));
        }
    }

    @Test
    void changesDuringDowntimeArriveAsACatchUp() {
        follow(TABLES);
        next(2);
        driver.close();
        execute("DELETE FROM a");
        app.disconnect(database);

        SourceRecord delete = driver.start().take(1).get(0);

        assertThat(summaries(List.of(delete))).containsExactly("app.a {id=1} d {id=1}");
        assertThat(source(delete).get("catchup")).isEqualTo(true);
        assertThat(driver.metric("streaming", "NumberOfCatchUps")).isEqualTo(1L);
        driver.pollUntil(() -> log().contains("Caught up"));
        assertThat(log())
                .containsPattern(
                        "between 2\\S+Z and 2\\S+Z arrive as one transaction, because Rowtail was not running");
    }

    @Test
    void commitsArriveSinglyAfterAnOutageThatStoppedTheTask() {
        follow(TABLES);
        next(2);
        driver.kafkaIsDown = true;
        driver.stop();
        execute("INSERT INTO a VALUES (2); DELETE FROM a WHERE id = 2");
        app.disconnect(database);
        driver.start().pollUntil(() -> log().contains("Could not read the stored offsets"));

        driver.kafkaIsDown = false;

        assertThat(next(2)).containsExactly("app.a {id=2} c {id=2}", "app.a {id=2} d {id=2}");
    }

    @Test
    void storeThatOutlivesItsTaskIsGivenUpToAnotherWorker() {
        follow(TABLES);
        driver.kafkaIsDown = true;
        driver.stop();

        Process otherWorker = Jvm.start(ResumeTest.class, database);

        assertThat(otherWorker.onExit().join().exitValue()).isZero();
    }

    /** The other worker of the test above. */
    public static void main(String[] args) {
        System.setProperty("org.slf4j.simpleLogger.logFile", args[0] + ".log");
        try (TaskDriver worker = new TaskDriver().with("database.path=" + args[0])) {
            worker.start().take(1);
        }
    }

    @Test
    void storedOffsetsReleaseTheJournal() {
        // A quarter of the limit makes the store fold at once.
        follow("CREATE TABLE t (body BLOB)", "journal.max.bytes=1600000");
        execute("INSERT INTO t VALUES (randomblob(500000))");
        List<SourceRecord> records = driver.take(1);
        assertThat((long) driver.metric("streaming", "JournalBytes")).isGreaterThan(500_000);

        driver.store(records);

        driver.pollUntil(() -> (long) driver.metric("streaming", "JournalBytes") < 100_000);
    }

    @Test
    void lostStoreStopsTheTaskUnlessANewSnapshotIsAllowed() throws IOException {
        assumeLocal();
        follow(TABLES);
        next(2);
        driver.stop();
        Files.move(directory.resolve(".app.db-rowtail"), directory.resolve("elsewhere"));

        assertThatThrownBy(() -> driver.start().take(1))
                .isInstanceOf(ConnectException.class)
                .hasMessageContainingAll(".app.db-rowtail", "when_needed");

        driver.with("snapshot.mode= When_Needed ").start();
        assertThat(next(2)).containsExactly(A1, B1);
    }

    @Test
    void resetOffsetsStartAfresh() {
        follow(TABLES, "state.dir=" + directory.resolve("state"));
        next(2);
        execute("INSERT INTO a VALUES (2)");
        next(1);
        driver.stop();
        execute("DELETE FROM b; INSERT INTO b VALUES (1)");
        driver.resetOffsets();

        driver.start();

        assertThat(next(3)).containsExactly(A1, "app.a {id=2} r {id=2}", B1);
        assertThat(directory.resolve(driver.agent == null ? "state/test" : "agent"))
                .isNotEmptyDirectory();
    }

    @Test
    void alwaysSnapshotsAtEachStartAndStillReportsDeletes() {
        follow(TABLES, "snapshot.mode=always");
        next(2);
        driver.close();
        execute("DELETE FROM a");

        driver.start();

        assertThat(next(3)).containsExactly("app.a {id=1} d {id=1}", "app.a {id=1} tombstone", B1);
    }

    @Test
    void initialOnlyLetsGoAfterTheSnapshotAndCanStreamLater() {
        follow(TABLES, "snapshot.mode=initial_only");
        assertThat(next(2)).containsExactly(A1, B1);
        execute("INSERT INTO a VALUES (2)");
        driver.pollUntil(() -> !(boolean) driver.metric("streaming", "Connected"));
        assertThat(driver.metric("streaming", "TotalNumberOfEventsSeen")).isEqualTo(0L);

        driver.with("snapshot.mode=initial").start();

        assertThat(next(1)).containsExactly("app.a {id=2} c {id=2}");
    }

    @Test
    void initialOnlyDoesNotSkipChangesThatPrecedeALaterSnapshot() {
        follow(TABLES, "table.include.list=a");
        next(1);
        execute("INSERT INTO a VALUES (2)");
        driver.take(1);

        driver.with("snapshot.mode=initial_only", "table.include.list=a,b").start();

        assertThat(next(2)).containsExactly("app.a {id=2} c {id=2}", B1);
    }

    @Test
    void newlyIncludedTableIsSnapshottedByItself() {
        follow(TABLES, "table.include.list=main.A");
        assertThat(next(1)).containsExactly(A1);

        driver.with("table.include.list=a, b").start();

        assertThat(next(1)).containsExactly(B1);
    }

    @Test
    void snapshotRequestIsServedOnce() {
        follow(TABLES);
        next(2);
        driver.with("snapshot.request.id=first", "snapshot.request.tables=b").start();
        assertThat(next(1)).containsExactly(B1);

        driver.start();
        execute("INSERT INTO a VALUES (2)");
        assertThat(next(1)).containsExactly("app.a {id=2} c {id=2}");
        execute("INSERT INTO a VALUES (3)");
        assertThat(next(1)).containsExactly("app.a {id=3} c {id=3}");
    }

    @Test
    void replacementWaitsForAnAbandonedTaskAndKeepsItsMetrics() {
        assumeLocal();
        follow(TABLES);
        next(2);
        try (TaskDriver replacement =
                new TaskDriver().with("database.path=" + database, "include.schema.changes=false")) {
            replacement.offsets.putAll(driver.offsets);
            replacement.start().pollUntil(() -> log().contains("Waiting for the store"));
            execute("INSERT INTO a VALUES (2)");

            driver.close();

            assertThat(summaries(replacement.take(1))).containsExactly("app.a {id=2} c {id=2}");
            assertThat(replacement.metric("streaming", "TotalNumberOfEventsSeen"))
                    .isEqualTo(1L);
        }
    }

    @Test
    void rowTooLargeForKafkaStopsTheTaskAndIsSentOnceItFits() {
        follow("CREATE TABLE files (id INTEGER PRIMARY KEY, name TEXT, body BLOB)");
        execute("INSERT INTO files VALUES (1, 'a', zeroblob(700000)), (2, 'b', zeroblob(800000)), (3, 'c', NULL)");
        driver.store(driver.take(1));

        assertThatThrownBy(() -> driver.take(1))
                .isInstanceOf(ConnectException.class)
                .hasMessageContainingAll(
                        "rowid 2 of table files", "largest column is body", "producer.override.max.request.size");

        driver.with("producer.override.max.request.size=2000000", "producer.override.buffer.memory=1000000")
                .start();
        assertThatThrownBy(() -> driver.take(1)).hasMessageContainingAll("limit of 1000000", "buffer.memory");

        driver.with("producer.override.buffer.memory=2000000").start();
        assertThat(driver.take(2)).map(record -> Records.show(record.key())).containsExactly("{id=2}", "{id=3}");
    }

    @Test
    void connectorBoundariesKeepTransactionsWholeAndSplitSnapshots() {
        follow(
                "CREATE TABLE t (n); INSERT INTO t SELECT value FROM json_each('[1,2,3,4,5,6,7]')",
                "transaction.boundary=connector",
                "max.batch.size=2");
        execute("UPDATE t SET n = -n");

        List<SourceRecord> snapshot = driver.take(7);
        List<SourceRecord> update = driver.take(7);

        assertThat(snapshot).filteredOn(driver.commitPoints::contains).hasSizeGreaterThanOrEqualTo(3);
        assertThat(update).filteredOn(driver.commitPoints::contains).containsExactly(update.get(6));
    }

    @Test
    void transactionTooLargeToHoldIsRefusedBeforeAnyOfItIsSent() {
        follow("CREATE TABLE t (n)", "transaction.boundary=connector", "transaction.max.bytes=3000");
        execute("INSERT INTO t SELECT value FROM json_each('[1,2,3,4,5,6,7]')");

        assertThatThrownBy(() -> driver.take(1)).hasMessageContaining("transaction.boundary=poll");

        assertThat(Records.rows(driver.with("transaction.boundary=poll").start().take(7)))
                .startsWith("{n=1, _rowid_=1}");
    }
}
