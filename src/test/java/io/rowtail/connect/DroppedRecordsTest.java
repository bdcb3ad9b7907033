package io.rowtail.connect;

import static io.rowtail.connect.Records.summaries;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Connect stores no offset for a record that a transform drops. */
class DroppedRecordsTest extends ConnectorFixture {
    private static final String PHASED =
            "CREATE TABLE t (id INTEGER, phase DEFAULT 0, deleted DEFAULT 0, PRIMARY KEY (id, phase)); INSERT INTO t VALUES (1, 2, 0)";

    enum Guarantee {
        AT_LEAST_ONCE,
        EXACTLY_ONCE,
        WHOLE_TRANSACTIONS
    }

    @ParameterizedTest
    @EnumSource
    void threePhaseGoesOnPastADroppedTombstoneAndWhollyDroppedChangesets(Guarantee guarantee) {
        use(guarantee);
        follow(PHASED, "capture.mode=three-phase");
        next(1);
        driver.drops = record -> record.value() == null;
        execute("INSERT INTO t VALUES (1, 0, 1)");
        assertThat(next(1)).containsExactly("app.t {id=1} d {id=1}");
        awaitSettled(database);

        driver.drops = record -> true;
        execute("INSERT INTO t (id) VALUES (2)");
        awaitSettled(database);

        driver.drops = record -> false;
        driver.start();
        execute("INSERT INTO t (id) VALUES (3)");
        assertThat(next(1)).containsExactly("app.t {id=3} c {id=3}");
    }

    @Test
    void aDroppedRecordDoesNotExcuseAnEarlierOneThatKafkaLacks() {
        follow(PHASED, "capture.mode=three-phase");
        next(1);
        driver.drops = record -> record.value() == null;
        execute("INSERT INTO t VALUES (1, 0, 1)");
        List<SourceRecord> lost = driver.take(1);

        driver.awaitOffsetRounds(2, () -> driver.store(List.of()));

        assertThat(summaries(driver.start().take(1))).isEqualTo(summaries(lost));
    }

    @ParameterizedTest
    @EnumSource(names = {"AT_LEAST_ONCE", "EXACTLY_ONCE"})
    void theJournalIsFreedWhileEveryRecordIsDropped(Guarantee guarantee) {
        use(guarantee);
        driver.drops = record -> true;
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, body); INSERT INTO t VALUES (1, 0)",
                "journal.max.bytes=1600000");
        execute("INSERT INTO t VALUES (2, randomblob(500000))");

        driver.pollUntil(() -> driver.dropped == 2 && (long) driver.metric("streaming", "JournalBytes") < 100_000);

        assertThat(driver.offsets).isEmpty();
        assertThat(driver.metric("streaming", "MilliSecondsBehindSource")).isEqualTo(0L);
        driver.drops = record -> false;
        driver.start();
        execute("INSERT INTO t VALUES (3, 0)");
        assertThat(driver.take(1)).map(record -> Records.show(record.key())).containsExactly("{id=3}");
    }

    @Test
    void aStreamResumesFromAnOffsetThatTheJournalHasPassed() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1); CREATE TABLE noise (body)",
                "journal.max.bytes=1600000",
                "table.include.list=t");
        next(1);
        driver.drops = record -> record.value() == null;
        execute("DELETE FROM t; INSERT INTO noise VALUES (randomblob(500000))");
        next(1);
        driver.pollUntil(() -> (long) driver.metric("streaming", "JournalBytes") > 500_000);
        driver.pollUntil(() -> (long) driver.metric("streaming", "JournalBytes") < 100_000);

        driver.close();
        execute("INSERT INTO t VALUES (2)");
        driver.start();

        assertThat(next(1)).containsExactly("app.t {id=2} c {id=2}");
    }

    @ParameterizedTest
    @EnumSource(names = {"AT_LEAST_ONCE", "EXACTLY_ONCE"})
    void aTenantWhoseRecordsAreAllDroppedGoesOnBesideOneWhoseAreNot(Guarantee guarantee) {
        use(guarantee);
        app.create(database, PHASED + ", (2, 0, 0)");
        Path other = directory.resolve("other.db");
        app.create(other, PHASED + ", (1, 0, 1)");
        driver.drops =
                record -> record.value() == null || Records.show(record.key()).contains("app.db");
        driver.with("database.glob=" + directory + "/*.db", "capture.mode=three-phase")
                .start();
        next(1);
        assertThat(next(1)).containsExactly("app.t {_db='other.db', id=1} d {id=1, _db='other.db'}");
        awaitSettled(database);
        awaitSettled(other);

        driver.drops = record -> false;
        driver.start();
        execute("INSERT INTO t (id) VALUES (3)");

        assertThat(next(1)).containsExactly("app.t {_db='app.db', id=3} c {id=3, _db='app.db'}");
    }

    private void use(Guarantee guarantee) {
        driver.exactlyOnce = guarantee != Guarantee.AT_LEAST_ONCE;
        driver.with("transaction.boundary=" + (guarantee == Guarantee.WHOLE_TRANSACTIONS ? "connector" : "poll"));
    }

    private void awaitSettled(Path file) {
        driver.pollUntil(
                () -> app.query(file, "SELECT id FROM t WHERE phase < 2").isEmpty());
    }
}
