package io.rowtail.connect;

import static io.rowtail.connect.Records.summaries;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.threephase.ThreePhase;
import java.util.List;
import javax.management.InstanceNotFoundException;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.errors.ConnectException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What happens between one task and the next. */
class StoppedTaskTest extends ConnectorFixture {
    private static final String TABLES = """
            CREATE TABLE a (id INTEGER PRIMARY KEY); INSERT INTO a VALUES (1);
            CREATE TABLE b (body);""";
    private static final String PHASED = """
            CREATE TABLE a (id INTEGER, phase DEFAULT 0, deleted DEFAULT 0, PRIMARY KEY (id, phase));
            INSERT INTO a VALUES (1, 2, 0), (2, 2, 0);""";
    private static final List<String> BRIEF_ROW =
            List.of("app.a {id=2} c {id=2}", "app.a {id=2} d {id=2}", "app.a {id=2} tombstone");

    @Test
    void aNewConfigurationMergesNoCommitsAndStillGetsItsSnapshot() {
        follow(TABLES + "INSERT INTO b VALUES (7)", "table.include.list=a");
        next(1);
        driver.stop();
        writeBriefRow();

        driver.with("table.include.list=a,b").start();

        assertThat(next(3)).isEqualTo(BRIEF_ROW);
        assertThat(next(1)).singleElement().asString().contains(" r {body=7");
        assertThat(log()).doesNotContain("Caught up");
    }

    @Test
    void aFailedTaskGoesOnRecordingAndKeepsItsBeans() {
        follow(TABLES, "record.max.bytes=8000");
        next(1);
        execute("INSERT INTO b VALUES (zeroblob(9000))");
        assertThatThrownBy(() -> driver.take(1)).isInstanceOf(ConnectException.class);
        driver.stop();
        writeBriefRow();

        assertThat(driver.metric("streaming", "Connected")).isEqualTo(false);
        assertThat(driver.metric("streaming", "NumberOfFailedDatabases")).isEqualTo(1L);
        assertThat((long) driver.metric("streaming", "MilliSecondsBehindSource"))
                .isPositive();
        assertThat((long) driver.metric("streaming", "JournalBytes")).isPositive();
        driver.with("record.max.bytes=80000").start().take(1);
        assertThat(next(3)).isEqualTo(BRIEF_ROW);

        driver.close();
        assertThatThrownBy(() -> driver.metric("streaming", "Connected"))
                .hasCauseInstanceOf(InstanceNotFoundException.class);
    }

    @Test
    void aStuckTenantGoesOnRecording() {
        app.create(database, TABLES);
        driver.with("database.glob=" + directory + "/*.db", "record.max.bytes=8000")
                .start();
        next(1);
        execute("INSERT INTO b VALUES (zeroblob(9000))");
        driver.pollUntil(() -> log().contains("Cannot follow"));
        writeBriefRow();

        driver.with("record.max.bytes=80000").start().take(1);

        assertThat(next(2))
                .containsExactly(
                        "app.a {_db='app.db', id=2} c {id=2, _db='app.db'}",
                        "app.a {_db='app.db', id=2} d {id=2, _db='app.db'}");
    }

    @Test
    void aLostOffsetGetsWhatIsOwedAndThenASnapshot() {
        follow(TABLES + "INSERT INTO a VALUES (2)");
        next(2);
        driver.close();
        driver.offsets.clear();
        execute("DELETE FROM a WHERE id = 2");

        driver.start();

        assertThat(next(3)).containsExactly("app.a {id=2} d {id=2}", "app.a {id=2} tombstone", "app.a {id=1} r {id=1}");
        assertThat(log()).contains("no reset was asked for");
    }

    @Test
    void anOffsetThatIsLostInMidSnapshotGetsAllOfIt() {
        follow(TABLES + "INSERT INTO a VALUES (2)");
        next(1);
        driver.stop();
        driver.offsets.clear();

        assertThat(summaries(driver.start().take(2))).containsExactly("app.a {id=1} r {id=1}", "app.a {id=2} r {id=2}");
    }

    @Test
    void aLostOffsetLosesNoThreePhaseDelete() {
        follow(PHASED, "capture.mode=three-phase");
        next(2);
        execute("INSERT INTO a VALUES (2, 0, 1)");
        driver.take(2);
        driver.close();
        driver.offsets.clear();

        driver.start();

        assertThat(next(2)).containsExactly("app.a {id=1} r {id=1}", "app.a {id=2} r {id=2}");
        assertThat(next(1)).containsExactly("app.a {id=2} d {id=2}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"wal", "three-phase"})
    void aResetWorksWhereNoOffsetWasEverStored(String mode) {
        driver.drops = record -> true;
        follow(PHASED, "capture.mode=" + mode);
        execute("INSERT INTO a VALUES (3, 0, 0)");
        driver.pollUntil(() -> driver.dropped == 3);
        driver.stop();
        driver.resetOffsets();
        driver.drops = record -> false;

        assertThat(summaries(driver.start().take(2))).allMatch(record -> record.contains(" r "));
        assertThat(directory.resolve(".app.db-rowtail/.test.anew")).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(strings = {"wal", "three-phase"})
    void namesThatATaskHasUsedMayBeDroppedButANewOneIsChecked(String mode) {
        app.create(
                database,
                PHASED + "CREATE TABLE b (id INTEGER, v, phase DEFAULT 0, deleted DEFAULT 0, PRIMARY KEY (id, phase))");
        List.of("a", "b").forEach(table -> ThreePhase.setup(database, table));
        follow("", "capture.mode=" + mode, "table.include.list=a,b", "column.exclude.list=b.v");
        driver.close();
        execute("DROP TABLE b");

        assertThat(mistakes()).isEmpty();
        driver.with("column.exclude.list=a.typo");
        assertThat(mistakes()).containsExactly("column.exclude.list");
    }

    @Test
    void aLockAtTheStartPassesValidationAndIsWaitedFor() {
        app.create(database, "PRAGMA journal_mode = DELETE;" + PHASED + "BEGIN EXCLUSIVE");
        driver.with("database.path=" + database, "capture.mode=three-phase");
        assertThat(mistakes()).isEmpty();

        driver.start().pollUntil(() -> log().contains("Waiting for"));
        execute("COMMIT");

        assertThat(next(2)).containsExactly("app.a {id=1} r {id=1}", "app.a {id=2} r {id=2}");
    }

    /** The last close removes the log, so only a recording can have seen the row. */
    private void writeBriefRow() {
        execute("INSERT INTO a VALUES (2); DELETE FROM a WHERE id = 2");
        app.disconnect(database);
    }

    private List<String> mistakes() {
        return driver.validate().configValues().stream()
                .filter(value -> !value.errorMessages().isEmpty())
                .map(ConfigValue::name)
                .toList();
    }
}
