package io.rowtail.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.testing.Jvm;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How hiding meets keys, full-text tables and errors. */
class HidingTest extends HidingFixture {
    private static final String FULL_TEXT = """
            CREATE VIRTUAL TABLE docs USING fts5(title, body); CREATE TABLE z (n);
            INSERT INTO docs VALUES ('a', 'SECRET words'), ('b', 'SECRET too')""";

    @Test
    void aRebuildGoesOnWhereThePrimaryKeyIsHidden() {
        follow(
                "CREATE TABLE t (ssn TEXT PRIMARY KEY, nick TEXT); INSERT INTO t VALUES ('SECRET', 'ann'); CREATE TABLE z (n)",
                "column.exclude.list=t.ssn",
                "message.key.columns=t:nick",
                "copy.allow.list=.*");

        assertThat(migrate("""
                CREATE TABLE new_t (ssn TEXT PRIMARY KEY, nick TEXT, n) | INSERT INTO new_t SELECT *, 7 FROM t \
                | DROP TABLE t | ALTER TABLE new_t RENAME TO t""")).contains("{nick='ann', n=7}").doesNotContain("SECRET");
    }

    @Test
    void aLoneValueFarIntoALargeTableShowsATakeover() {
        follow("""
                CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT, ssn TEXT); CREATE TABLE z (n);
                WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000)
                INSERT INTO t SELECT i, NULL, iif(i = 11999, 'SECRET', NULL) FROM n""", "column.exclude.list=t.ssn", "snapshot.mode=no_data");

        assertThat(migrate("ALTER TABLE t DROP a; ALTER TABLE t RENAME ssn TO a"))
                .contains("id=11999")
                .doesNotContain("SECRET");
    }

    @Test
    void keyRulesAddUpAndATableWithoutTheirColumnsKeepsItsKey() {
        follow("""
                CREATE TABLE a (id INTEGER PRIMARY KEY, tenant TEXT); INSERT INTO a VALUES (1, 't');
                CREATE TABLE b (id INTEGER PRIMARY KEY); INSERT INTO b VALUES (7)""", "message.key.columns=(.*):tenant;a:id");

        assertThat(next(2)).containsExactly("app.a {tenant='t', id=1} r {id=1, tenant='t'}", "app.b {id=7} r {id=7}");
    }

    @Test
    void changingKeyRulesInMidTransactionSkipsNoRow() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)",
                "message.key.columns=t:v",
                "tombstones.on.delete=false");
        next(3);
        execute("UPDATE t SET v = v + 10");
        assertThat(next(2)).allMatch(record -> record.contains(" d "));

        driver.with("message.key.columns=t:id");
        for (int start = 0; start < 2; start++) {
            assertThat(Records.rows(driver.start().take(3)))
                    .containsExactly("{id=1, v=11}", "{id=2, v=12}", "{id=3, v=13}");
        }
    }

    @ParameterizedTest
    @CsvSource({"t:id, u, true", "'t:v,w', d, false"})
    void norDoesItBetweenTheRecordsOfATablesFirstEvent(String rules, String op, boolean markers) {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, v INT, w INT); INSERT INTO t VALUES (1, 1, 1)",
                "message.key.columns=t:v",
                "provide.transaction.metadata=" + markers);
        next(1);
        execute("UPDATE t SET v = 2");
        driver.store(driver.takeThrough(record -> record.topic().equals("app.t")));

        driver.with("message.key.columns=" + rules).start();

        assertThat(Records.summaries(driver.takeThrough(record -> record.topic().equals("app.t"))))
                .last()
                .asString()
                .contains("} " + op + " {");
    }

    @ParameterizedTest
    @CsvSource({"table.exclude.list=docs", "column.exclude.list=docs.body"})
    void aFullTextTableThatASettingPicksOutIsHiddenData(String setting) {
        follow(FULL_TEXT, setting);

        assertThat(migrate("CREATE TABLE c AS SELECT * FROM docs")).doesNotContain("SECRET");
    }

    @ParameterizedTest
    @CsvSource({"docs_content, docs.body, docs_content.c1", "docs, docs_content.c1, docs.body"})
    void aFullTextColumnIsNotSentUnderItsOtherName(String table, String hidden, String remedy) {
        follow(FULL_TEXT, "table.include.list=z," + table, "column.exclude.list=" + hidden, "snapshot.mode=no_data");
        execute("UPDATE docs SET title = 'seen'");
        assertThatThrownBy(() -> driver.take(1)).hasMessageContaining("Hide the same columns of " + table);

        driver.with("column.exclude.list=" + hidden + "," + remedy).start();

        assertThat(migrate("DELETE FROM docs")).contains("'seen'").doesNotContain("SECRET");
    }

    @Test
    void theShortestTruncationWinsAndWithholdsNothing() {
        follow(
                "CREATE TABLE t (v); INSERT INTO t VALUES ('SECRET'); CREATE TABLE z (n)",
                "column.truncate.to.2.chars=t.v",
                "column.truncate.to.10.chars=t.v");

        assertThat(migrate("ALTER TABLE t ADD w DEFAULT 'seen'"))
                .contains("v='SE', w='seen'")
                .doesNotContain("SECRET");
    }

    @Test
    void anErrorDoesNotGiveARowidThatIsHidden() throws IOException {
        app.create(
                database,
                "CREATE TABLE t (ssn INTEGER PRIMARY KEY, scan); INSERT INTO t VALUES (987650123, zeroblob(5e6))");

        Process worker = Jvm.command(
                        List.of("-Xmx64m", "-Dorg.slf4j.simpleLogger.logFile=System.err"), HidingTest.class, database)
                .redirectErrorStream(true)
                .start();

        assertThat(new String(worker.getInputStream().readAllBytes(), UTF_8))
                .contains("In table t, a row has")
                .doesNotContain("987650123");
    }

    /** The worker of the test above, whose small heap sets the limit of a row. */
    public static void main(String[] args) {
        try (TaskDriver worker = new TaskDriver()) {
            worker.with("database.path=" + args[0], "column.mask.hash.MD5.with.salt.s=t.ssn")
                    .start()
                    .take(2);
        }
    }
}
