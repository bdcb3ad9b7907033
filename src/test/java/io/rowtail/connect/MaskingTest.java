package io.rowtail.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.kafka.connect.data.Struct;
import org.junit.jupiter.api.Test;

class MaskingTest extends ConnectorFixture {
    private static final String SECRETS =
            "CREATE TABLE t (id INTEGER PRIMARY KEY, ssn TEXT); INSERT INTO t VALUES (1, 'SECRET')";

    @Test
    void hashesAreThoseOfDebezium() {
        follow(
                "CREATE TABLE t (a TEXT PRIMARY KEY, b TEXT, c TEXT); INSERT INTO t VALUES ('hello', 'hello', NULL)",
                "column.mask.hash.SHA-256.with.salt.salt=t.a, t.c",
                "column.mask.hash.v2.sha-256.with.salt.salt=t.b");
        String v1 = "af5843a0f0e728ab0332c8888b6e1190bfb79e584f0d40538de8f10df6ef29c6";
        String v2 = "cd31b3b98ece60cb739c0bf770b2de892ae0ad133f645513c3d83f08757a843a";

        assertThat(next(1)).containsExactly("app.t {a='%s'} r {a='%s', b='%s', c=null}".formatted(v1, v1, v2));
    }

    @Test
    void masksApplyToEveryStorageClassAndTheStrongestWins() {
        follow("""
                CREATE TABLE t (id INTEGER PRIMARY KEY, pin INT, bio TEXT, photo BLOB, n INT);
                INSERT INTO t VALUES (1, 1234, '😀😀😀', x'010203', 'misfit')""", "column.mask.with.3.chars=T.PIN", "column.truncate.to.2.chars=t.(pin|bio|photo|n)");

        assertThat(Records.rows(driver.take(1))).containsExactly("{id=1, pin='***', bio='😀😀', photo=x0102, n='mi'}");
    }

    @Test
    void includeListKeepsOnlyItsColumns() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, a, b); INSERT INTO t VALUES (1, 2, 3)",
                "column.include.list=t.id,.*\\.t\\.b");

        assertThat(Records.rows(driver.take(1))).containsExactly("{id=1, b=3}");
    }

    @Test
    void hiddenValuesReachNoRecordOrLog() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, ssn INT); INSERT INTO t VALUES (1, 'SECRET')",
                "column.exclude.list=t.ssn",
                "column.mask.with.1.chars=(t.token)",
                "include.schema.changes=true");
        execute("ALTER TABLE t ADD COLUMN token TEXT DEFAULT 'SECRET'; DELETE FROM t");

        assertThat(driver.takeThrough(record -> record.value() == null))
                .hasSize(6)
                .filteredOn(record -> record.value() != null)
                .map(record -> new String(Converters.json((Struct) record.value()), UTF_8))
                .noneMatch(json -> json.contains("SECRET"));
        assertThat(log()).doesNotContain("SECRET");
    }

    @Test
    void aSchemaChangeDescribesTheColumnsAsTheyAreSent() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, ssn INT, pin INT DEFAULT 1234, age INT DEFAULT 1)",
                "column.exclude.list=t.ssn",
                "column.mask.with.1.chars=t.pin",
                "include.schema.changes=true");

        Struct change = (Struct)
                Records.value(driver.take(1).get(0)).getArray("tableChanges").get(0);
        assertThat(change.getStruct("table").<Struct>getArray("columns"))
                .map(it -> "%s %s %s %s"
                        .formatted(
                                it.get("position"),
                                it.get("name"),
                                it.get("typeName"),
                                it.get("defaultValueExpression")))
                .containsExactly("1 id INTEGER null", "2 pin TEXT null", "3 age INT 1");
    }

    @Test
    void settingNamesTolerateSpacesAndLetterCase() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, ssn); INSERT INTO t VALUES (1, 'SECRET')",
                " Column.Exclude.List =t.ssn");

        assertThat(Records.rows(driver.take(1))).containsExactly("{id=1}");
    }

    @Test
    void nameInParenthesesMeansWhatItDoesWithout() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, ssn, a$1); INSERT INTO t VALUES (1, 'SECRET', 'SECRET')",
                "column.exclude.list=(main.t.ssn), (t.a$1)");

        assertThat(Records.rows(driver.take(1))).containsExactly("{id=1}");
    }

    @Test
    void otherMigrationsOfAHiddenColumnPass() {
        follow(
                SECRETS + "; CREATE TABLE twin (id INTEGER PRIMARY KEY, ssn TEXT)",
                "column.exclude.list=t.ssn",
                "copy.allow.list=t.n");
        next(1);
        execute("ALTER TABLE t ADD COLUMN n INT; ALTER TABLE t DROP COLUMN ssn; UPDATE t SET n = 2");

        assertThat(next(1)).containsExactly("app.t {id=1} u {id=1, n=null} > {id=1, n=2}");
    }

    @Test
    void hiddenKeyColumnIsRefusedRatherThanLeaked() {
        follow("CREATE TABLE t (ssn TEXT PRIMARY KEY, n)", "column.exclude.list=t.ssn");
        execute("INSERT INTO t VALUES ('SECRET', 1)");

        assertThatThrownBy(() -> driver.take(1))
                .hasMessageContainingAll("t.ssn", "message.key.columns")
                .hasMessageNotContaining("SECRET");
    }
}
