package io.rowtail.connect;

import static io.rowtail.connect.Converters.assertRoundTrips;
import static io.rowtail.connect.Records.headers;
import static io.rowtail.connect.Records.summaries;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Random;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Values that do not fit their column's type, or a record, under each {@code misfit.handling.mode}. */
class MisfitsTest extends ConnectorFixture {
    private static final String CSV = """
            INSERT INTO csv VALUES (7, 'SECRET', 9e999, CAST(x'ff' AS TEXT)), (8, 4.5, 'n/a', x'01'), (9, 40, 1.5, 'ok')""";

    /** The types are chosen from a row that fits. */
    private void followCsv(String... settings) {
        follow(
                "CREATE TABLE csv (id INTEGER PRIMARY KEY, age INTEGER, weight REAL, name TEXT); INSERT INTO csv (id) VALUES (1)",
                settings);
        next(1);
        execute(CSV);
    }

    @Test
    void keepSendsThemAsTextOrBytesAndLogsEachColumnsFirst() {
        followCsv();
        List<SourceRecord> records = assertRoundTrips(driver.take(3));

        assertThat(Records.rows(records))
                .containsExactly(
                        "{id=7, age='SECRET', weight='Infinity', name=xff}",
                        "{id=8, age='4.5', weight='n/a', name=x01}",
                        "{id=9, age=40, weight=1.5, name='ok'}");
        assertThat(Records.types(records.get(2))).isEqualTo("INT64 INT64 FLOAT64 STRING");
        assertThat(driver.metric("streaming", "NumberOfMisfitValues")).isEqualTo(6L);
        assertThat(log()).containsOnlyOnce("column age").doesNotContain("SECRET", "rowid 8");
        assertThat(log()).contains("rowid 7 of table csv");
    }

    @Test
    void nullKeepsTheSchemaAndPutsThemInHeaders() {
        followCsv("misfit.handling.mode=null");
        List<SourceRecord> records = assertRoundTrips(driver.take(3));

        assertThat(records)
                .map(SourceRecord::valueSchema)
                .containsOnly(records.get(2).valueSchema());
        assertThat(Records.rows(records).get(1)).isEqualTo("{id=8, age=null, weight=null, name=null}");
        assertThat(headers(records.get(1)))
                .containsExactly(
                        "__rowtail.stored.after.age='4.5'",
                        "__rowtail.stored.after.weight='n/a'",
                        "__rowtail.stored.after.name=x01");
        assertThat(headers(records.get(2))).isEmpty();
    }

    @Test
    void failStopsAtTheRowAndItsRemedyGoesOnFromThere() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 1)",
                "misfit.handling.mode=fail");
        next(1);
        execute("INSERT INTO t VALUES (7, 'SECRET')");

        assertThatThrownBy(() -> driver.take(1))
                .hasMessageContainingAll("rowid 7 of table t", "column n", "column.types")
                .hasMessageNotContaining("SECRET");
        driver.with("column.types=t.n:string").start();
        assertThat(next(1)).containsExactly("app.t {id=7} c {id=7, n='SECRET'}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"''", "NULL", "0.125"})
    void keyIsNeverNulledOrRounded(String key) {
        follow("CREATE TABLE t (k DECIMAL(5,2) PRIMARY KEY); INSERT INTO t VALUES (1)", "misfit.handling.mode=null");
        next(1);
        execute("INSERT INTO t VALUES (%s)".formatted(key));

        assertThatThrownBy(() -> driver.take(1)).hasMessageContainingAll("rowid 2", "key column k", "to keep");
        driver.with("misfit.handling.mode=keep").start();
        assertThat(((Struct) driver.take(1).get(0).key()).get("k"))
                .isEqualTo(key.equals("NULL") ? null : key.replace("'", ""));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            UUID     | '0190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b' | upper(k)
            UUID     | '0190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b' | replace(k, '-', '')
            DATETIME | '2024-03-01 10:20:30'                  | '2024-03-01T10:20:30'
            DATETIME | '2024-03-01 10:20:30'                  | '2024-03-01 10:20:30.000'
            DATETIME | '2024-03-01 10:20:30'                  | unixepoch(k)
            DATETIME | '2024-03-01 10:20:30+00:00'            | '2024-03-01 11:20:30+01:00'
            DATE     | '2024-03-01'                           | '2024-03-01 00:00:00'
            BOOL     | 1                                      | 't'
            ``       | 5                                      | '5'
            ``       | 'a'), (5                               | '5'
            ``       | 'a'), ('5'                             | 5
            UUID     | '0190A1B2-C3D4-7E5F-8A9B-0C1D2E3F4A5B' | lower(k)
            """)
    void aSecondSpellingOfAKeyStopsTheStream(String declared, String first, String second) {
        follow("CREATE TABLE t (k %s PRIMARY KEY); INSERT INTO t VALUES (%s)".formatted(declared, first));
        next(first.split(",", -1).length);
        driver.start();
        execute("INSERT INTO t SELECT %s FROM t LIMIT 1".formatted(second));

        assertThatThrownBy(() -> driver.take(1)).hasMessageContainingAll("key column k", "column.types=t.k:string");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DECIMAL(20) | decimal.handling.mode=double       | 9007199254740992  | 9007199254740993
            REAL        | column.types=t.k:timestamp(julian) | 2460370.930904201 | 2460370.930904202
            """)
    void aKeyThatWouldBeRoundedToAnotherStopsTheStream(String declared, String setting, String first, String second) {
        follow(
                "CREATE TABLE t (k %s PRIMARY KEY); INSERT INTO t VALUES (%s)".formatted(declared, first),
                setting,
                "misfit.handling.mode=fail");
        next(1);
        execute("INSERT INTO t VALUES (%s)".formatted(second));

        assertThatThrownBy(() -> driver.take(1)).hasMessageContaining("key column k");
    }

    @ParameterizedTest
    @ValueSource(strings = {"x'ff'", "CAST(x'ff' AS TEXT)"})
    void theRemedyForABinaryMisfitIsATypeThatTakesIt(String value) {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, v GUID); INSERT INTO t (id) VALUES (1)",
                "misfit.handling.mode=fail");
        next(1);
        execute("INSERT INTO t VALUES (2, %s)".formatted(value));

        assertThatThrownBy(() -> driver.take(1)).hasMessageContaining("column.types=t.v:bytes as new_name");
        assertThat(Records.rows(driver.with("column.types=t.v:bytes as new_name")
                        .start()
                        .take(1)))
                .containsExactly("{id=2, new_name=xff}");
    }

    @Test
    void conversionThatLosesSomethingCarriesTheStoredValue() {
        follow("""
                CREATE TABLE t (id INTEGER PRIMARY KEY, n INT, total DECIMAL(10,2), at DATETIME, note TEXT);
                INSERT INTO t VALUES (1, '', 100 - 99.99, '1970-01-01 00:00:00.0000019', '')""", "misfit.handling.mode=fail");
        SourceRecord record = driver.take(1).get(0);

        assertThat(Records.rows(List.of(record))).containsExactly("{id=1, n=null, total=0.01, at=1, note=''}");
        assertThat(headers(record))
                .containsExactly(
                        "__rowtail.stored.after.n=''",
                        "__rowtail.stored.after.total='0.010000000000005116'",
                        "__rowtail.stored.after.at='1970-01-01 00:00:00.0000019'");
        assertThat(driver.metric("streaming", "NumberOfAdjustedValues")).isEqualTo(3L);
    }

    @Test
    void theAfterImageDecidesAnUpdatesSchema() {
        follow(
                "CREATE TABLE t (k INT PRIMARY KEY, a INT, b INT); INSERT INTO t VALUES ('x', 'old', 1)",
                "snapshot.mode=no_data",
                "column.types=INT:int64");
        execute("UPDATE t SET a = 5, b = 'new'");
        List<SourceRecord> records = assertRoundTrips(driver.take(1));

        assertThat(summaries(records))
                .containsExactly("app.t {k='x'} u {k='x', a=null, b='1'} > {k='x', a=5, b='new'}");
        assertThat(headers(records.get(0))).containsExactly("__rowtail.stored.before.a='old'");
    }

    @Test
    void hiddenValuesStayOutOfHeadersAndTheLog() {
        follow(
                "CREATE TABLE t (ssn INTEGER PRIMARY KEY, cut INT, gone INT, starred DATE)",
                "misfit.handling.mode=null",
                "column.mask.hash.SHA-256.with.salt.s=t.ssn",
                "column.types=t.cut:int64",
                "column.truncate.to.2.chars=t.cut",
                "column.exclude.list=t.gone",
                "column.mask.with.3.chars=t.starred");
        execute("INSERT INTO t VALUES (123456789, 'abSECRET', 'SECRET', 'SECRET'); UPDATE t SET cut = 1");

        assertThat(driver.take(2))
                .flatMap(Records::headers)
                .containsExactly("__rowtail.stored.after.cut='ab'", "__rowtail.stored.before.cut='ab'");
        assertThat(log()).contains("A row of table t").doesNotContain("123456789", "SECRET");
    }

    @Test
    void nullLeavesOutWhatIsTooLargeAndTheBeforeImageFirst() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, small TEXT, big TEXT, n INT)",
                "misfit.handling.mode=null",
                "column.types=t.n:int64",
                "record.max.bytes=30000");
        execute("""
                INSERT INTO t VALUES (1, 'a', hex(zeroblob(20000)), zeroblob(40000));
                UPDATE t SET big = hex(zeroblob(8000)), n = 1;
                UPDATE t SET big = hex(zeroblob(9000))""");
        List<SourceRecord> records = driver.take(3);

        assertThat(records)
                .map(record -> headers(record).toString().replaceAll("=\\d+", ""))
                .containsExactly(
                        "[__rowtail.omitted.after.big, __rowtail.omitted.after.n]",
                        "[__rowtail.omitted.before.big, __rowtail.omitted.before.n]",
                        "[__rowtail.omitted.before.big]");
        assertThat(Records.rows(records).get(0)).isEqualTo("{id=1, small='a', big=null, n=null}");
        assertThat(Records.after(records.get(2)).getString("big")).hasSize(18000);
        assertThat(records).allMatch(record -> Converters.json(Records.value(record)).length < 30000);
        assertThat(log()).containsOnlyOnce("column big that is too large");
    }

    @Test
    void noDeltaBuildsOnAValueThatWasLeftOut() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, big TEXT); INSERT INTO t VALUES (1, hex(randomblob(20000)))",
                "misfit.handling.mode=null",
                "delta.columns=t.big",
                "record.max.bytes=30000");
        execute("UPDATE t SET big = big || 'x'");

        assertThat(next(2).get(1)).isEqualTo("app.t {id=1} u {id=1, big=null} > {id=1, big=null}");
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void underNullEverySchemaIsBackwardCompatibleInAvro(long seed) {
        List<String> types =
                List.of("INT", "REAL", "TEXT", "BLOB", "", "DATETIME", "DATE", "DECIMAL(6,2)", "JSON", "UUID", "BOOL");
        List<String> values = List.of(
                "NULL",
                "''",
                "1",
                "1.555",
                "9e999",
                "9007199254740993",
                "'x'",
                "x'ff'",
                "'2024-03-01'",
                "'[1]'",
                "zeroblob(40000)");
        follow("CREATE TABLE t (id INTEGER PRIMARY KEY, n INT)", "misfit.handling.mode=null", "record.max.bytes=30000");
        Random random = new Random(seed);
        boolean[] present = new boolean[types.size()];
        StringBuilder script = new StringBuilder();
        for (int step = 0; step < 200; step++) {
            int column = random.nextInt(present.length);
            String value = values.get(random.nextInt(values.size()));
            int id = random.nextInt(4);
            int choice = random.nextInt(8);
            if (!present[column]) {
                String fallback = value.startsWith("zero") ? "NULL" : value;
                script.append(
                        "ALTER TABLE t ADD COLUMN c%d %s DEFAULT %s;".formatted(column, types.get(column), fallback));
            } else if (choice == 0) {
                script.append("ALTER TABLE t DROP COLUMN c%d;".formatted(column));
            } else if (choice == 1) {
                script.append("DELETE FROM t WHERE id = %d;".formatted(id));
            } else {
                script.append("INSERT INTO t (id, c%1$d) VALUES (%2$d, %3$s) ON CONFLICT DO UPDATE SET c%1$d = %3$s;"
                        .formatted(column, id, value));
            }
            present[column] = !present[column] || choice != 0;
        }
        execute(script + "INSERT INTO t (id) VALUES (99)");
        List<SourceRecord> records =
                driver.takeThrough(record -> Records.show(record.key()).equals("{id=99}"));

        List<Schema> schemas = records.stream()
                .filter(record -> record.value() != null)
                .map(SourceRecord::valueSchema)
                .toList();
        assertThat(schemas.stream().distinct()).hasSizeGreaterThan(10);
        assertThat(records).flatMap(Records::headers).hasSizeGreaterThan(50);
        assertThat(records)
                .map(SourceRecord::keySchema)
                .containsOnly(records.get(0).keySchema());
        Converters.assertBackwardCompatible(records);
    }
}
