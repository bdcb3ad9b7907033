package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tools that rebuild a table with one commit for each step. */
class RebuildsTest extends ConnectorFixture {
    private static final String COLUMNS = "(id INTEGER PRIMARY KEY, v TEXT NOT NULL)";
    private static final String SETUP = """
            CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'b');
            CREATE TABLE log (id INTEGER PRIMARY KEY)""";
    private static final String COPY = "CREATE TABLE n %s; INSERT INTO n SELECT * FROM t;".formatted(COLUMNS);
    private static final String SWAP = "DROP TABLE t; ALTER TABLE n RENAME TO t;";
    private static final String MARK = "INSERT INTO log VALUES (1);";
    private static final String MARKED = "app.log {id=1} c {id=1}";

    private void follow() {
        follow(SETUP, "snapshot.mode=no_data", "tombstones.on.delete=false");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE TABLE n #; INSERT INTO n SELECT * FROM t; DROP TABLE t; ALTER TABLE n RENAME TO t",
                "CREATE TABLE n #; INSERT INTO n SELECT * FROM t; BEGIN; DROP TABLE t; ALTER TABLE n RENAME TO t; COMMIT",
                "ALTER TABLE t RENAME TO o; CREATE TABLE t #; CREATE INDEX i ON t (v); INSERT INTO t SELECT * FROM o; DROP TABLE o",
                "CREATE TABLE b AS SELECT * FROM t; DROP TABLE t; CREATE TABLE t #; INSERT INTO t SELECT * FROM b; DROP TABLE b",
                "CREATE TEMP TABLE b AS SELECT * FROM t; DROP TABLE t; CREATE TABLE t #; INSERT INTO t SELECT * FROM b",
                "CREATE TABLE n #; INSERT INTO n SELECT * FROM t WHERE id = 1; INSERT INTO n SELECT * FROM t WHERE id = 2;"
                        + " ALTER TABLE t RENAME TO o; ALTER TABLE n RENAME TO t; DROP TABLE o",
                "PRAGMA auto_vacuum = FULL; VACUUM; CREATE TABLE n #; INSERT INTO n SELECT * FROM t; DROP TABLE t;"
                        + " ALTER TABLE n RENAME TO t"
            })
    void unchangedRowsYieldNoEvent(String steps) {
        follow();
        execute(steps.replace("#", COLUMNS) + ";" + MARK);

        assertThat(next(1)).containsExactly(MARKED);
    }

    @Test
    void aRestartRepeatsTheChoice() {
        follow();
        execute(COPY + "UPDATE n SET v = upper(v);" + SWAP);
        assertThat(next(1)).containsExactly("app.t {id=1} u {id=1, v='a'} > {id=1, v='A'}");

        driver.start();
        assertThat(next(1)).containsExactly("app.t {id=2} u {id=2, v='b'} > {id=2, v='B'}");

        driver.start();
        execute(MARK);
        assertThat(next(1)).containsExactly(MARKED);
    }

    @Test
    void aRestartBetweenTheStepsDoesNotSplitThem() {
        follow();
        execute(COPY + "BEGIN; DROP TABLE t");
        driver.start().pollUntil(() -> (boolean) driver.metric("streaming", "Connected"));
        execute("COMMIT; ALTER TABLE n RENAME TO t;" + MARK);

        assertThat(next(1)).containsExactly(MARKED);
    }

    @Test
    void stepsThatWereSentSinglyStaySingleAfterARestart() {
        assumeLocal();
        follow();
        execute(COPY);
        List<String> scratch = Records.summaries(driver.take(2));
        execute(SWAP + MARK);

        assertThat(Records.summaries(driver.start().take(5)))
                .startsWith(scratch.toArray(String[]::new))
                .endsWith("app.n {id=1} d {id=1, v='a'}", "app.n {id=2} d {id=2, v='b'}", MARKED);
    }

    @Test
    void aSlowCopyDoesNotEndTheWait() {
        assumeLocal();
        follow();
        execute("ALTER TABLE t RENAME TO o; CREATE TABLE t %s; BEGIN; INSERT INTO t SELECT * FROM o"
                .formatted(COLUMNS));
        driver.pollUntil(() -> (long) driver.metric("streaming", "MilliSecondsBehindSource") > 2500);
        execute("COMMIT; DROP TABLE o;" + MARK);

        assertThat(next(1)).containsExactly(MARKED);
    }

    @Test
    void aCommitToAnotherTableIsNeitherHeldNorMerged() {
        follow();
        execute(COPY + MARK + SWAP + "DELETE FROM log");

        assertThat(next(6))
                .map(summary -> summary.substring(0, summary.indexOf('}') + 3))
                .containsExactly(
                        "app.n {id=1} c",
                        "app.n {id=2} c",
                        "app.log {id=1} c",
                        "app.n {id=1} d",
                        "app.n {id=2} d",
                        "app.log {id=1} d");
    }
}
