package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RowFiltersTest extends HidingFixture {
    private static final String TABLES = """
            CREATE TABLE z (id); CREATE TABLE old (id INTEGER PRIMARY KEY, v TEXT);
            CREATE TABLE t (id INTEGER PRIMARY KEY, zone TEXT, v TEXT);
            INSERT INTO t VALUES (1, 'eu', 'a'), (2, 'us', 'SECRET'), (3, NULL, 'SECRET')""";
    private static final String FILTER = "row.filter.T=\"zone\" <> 'us'";

    @Test
    void rowsEnterAsInsertsAndLeaveAsDeletes() {
        follow(TABLES, FILTER, "column.exclude.list=t.zone", "tombstones.on.delete=false");
        assertThat(next(1)).containsExactly("app.t {id=1} r {id=1, v='a'}");

        execute("""
                UPDATE t SET zone = 'eu', v = 'b' WHERE id = 2; UPDATE t SET v = 'c' WHERE id = 2;
                UPDATE t SET zone = 'us', v = 'SECRET' WHERE id = 1; DELETE FROM t WHERE id <> 2;
                UPDATE t SET id = 77, zone = 'us'; UPDATE t SET id = 5, zone = 'eu'""");

        var records = driver.take(5);
        assertThat(Records.summaries(records))
                .containsExactly(
                        "app.t {id=2} c {id=2, v='b'}",
                        "app.t {id=2} u {id=2, v='b'} > {id=2, v='c'}",
                        "app.t {id=1} d {id=1, v='a'}",
                        "app.t {id=2} d {id=2, v='c'}",
                        "app.t {id=5} c {id=5, v='c'}");
        assertThat(records).flatMap(Records::headers).isEmpty();
    }

    @Test
    void aRowLeavesBeforeAnotherTakesItsCustomKey() {
        follow(
                TABLES
                        + "; UPDATE t SET zone = 'eu', v = 'k' WHERE id = 3; UPDATE t SET zone = 'us', v = 'k' WHERE id = 1",
                FILTER,
                "message.key.columns=t:v",
                "tombstones.on.delete=false");
        next(1);

        execute("UPDATE t SET zone = iif(id = 1, 'eu', 'us')");

        assertThat(next(2))
                .containsExactly(
                        "app.t {v='k'} d {id=3, zone='eu', v='k'}", "app.t {v='k'} c {id=1, zone='eu', v='k'}");
    }

    @Test
    void aChangeOfTheFilterSendsTheDifference() {
        follow(
                TABLES + "; INSERT INTO t VALUES (4, 'asia', 'b'), (5, 'eu', 'c')",
                FILTER,
                "tombstones.on.delete=false");
        next(3);
        driver.stop();
        execute("UPDATE t SET zone = NULL, v = 'SECRET' WHERE id = 5; UPDATE t SET v = 'd' WHERE id = 2");

        driver.with("row.filter.T=zone <> 'eu'").start();
        assertThat(next(4))
                .containsExactly(
                        "app.t {id=5} d {id=5, zone=null, v=null}",
                        "app.t {id=2} c {id=2, zone='us', v='d'}",
                        "app.t {id=1} d {id=1, zone=null, v=null}",
                        "app.t {id=2} r {id=2, zone='us', v='d'}");
        assertThat(migrate("UPDATE t SET v = 'e' WHERE id = 1")).doesNotContain("app.t");

        driver.stop();
        assertThat(restart("row.filter.T=")).contains("{id=1}", "{id=3}", "{id=5}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t RENAME zone TO area",
                "ALTER TABLE t RENAME zone TO area; ALTER TABLE t ADD zone DEFAULT 'new'"
            })
    void aMigrationThatBreaksItStopsTheStreamUntilItIsChanged(String migration) {
        follow(TABLES, FILTER);
        next(1);

        assertThatThrownBy(() -> migrate(migration + " | INSERT INTO t(id, area, v) VALUES (4, 'eu', 'later')"))
                .hasMessageContaining("row.filter.t cannot be applied");
        assertThat(Records.summaries(driver.unread()).toString()).doesNotContain("SECRET");

        driver.stop();
        assertThat(restart("row.filter.T=area <> 'us'"))
                .contains("area='eu', v='a'", "later")
                .doesNotContain("SECRET", "{id=2}", "{id=3}");
    }

    @Test
    void aRebuildThatChangesItsAnswerIsFollowed() {
        follow(TABLES + "; INSERT INTO t VALUES (4, 'US', 'b')", FILTER);
        next(2);

        assertThat(migrate("""
                        CREATE TABLE n (id INTEGER PRIMARY KEY, zone TEXT COLLATE NOCASE, v TEXT) \
                        | INSERT INTO n SELECT * FROM t | DROP TABLE t | ALTER TABLE n RENAME TO t""")).contains("app.t{id=4}null").doesNotContain("SECRET");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            value = {
                "ALTER TABLE t RENAME TO n                    # n   # .*",
                "DROP TABLE old; ALTER TABLE t RENAME TO old  # old # .*",
                "CREATE TABLE n AS SELECT * FROM t            # n   # .*",
                "CREATE TABLE n AS SELECT v FROM t            # n   # other"
            })
    void itsRowsAreWithheldUnderAnotherName(String migration, String table, String allowed) {
        follow(TABLES, FILTER, "copy.allow.list=" + allowed);

        assertThat(migrate(migration + " | UPDATE " + table + " SET v = v || '!'"))
                .doesNotContain("SECRET");
        assertThat(withheld()).containsKey(table + ".v");
    }

    @Test
    void aWithheldTableFlowsOnceItHasAFilter() {
        follow(TABLES, FILTER);
        assertThat(migrate("CREATE TABLE n (id INTEGER PRIMARY KEY, w); INSERT INTO n SELECT id, v FROM t"
                        + " | ALTER TABLE t ADD more DEFAULT 'flows'"))
                .contains("flows")
                .doesNotContain("app.n");
        driver.stop();

        assertThat(restart("row.filter.n=id = 1")).contains("w='a'").doesNotContain("SECRET", "{id=2}");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            value = {
                "row.filter.tt=1            # There is no table 'tt'",
                "row.filter.t=area = 1      # no such column: area",
                "row.filter.t=(SELECT 1)    # subquery",
                "row.filters.t=1            # no such setting"
            })
    void aMistakeIsRefused(String setting, String reason) {
        app.create(database, TABLES);

        assertThat(driver.with("database.path=" + database, setting).validate().configValues())
                .flatMap(value -> value.errorMessages())
                .singleElement()
                .asString()
                .contains(reason);
    }
}
