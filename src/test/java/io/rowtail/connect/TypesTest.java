package io.rowtail.connect;

import static io.rowtail.connect.Converters.assertRoundTrips;
import static io.rowtail.connect.Records.after;
import static io.rowtail.connect.Records.summaries;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tables as their frameworks declare and fill them. Every record also goes through JSON and Avro. */
class TypesTest extends ConnectorFixture {
    private static final String RAILS = """
            CREATE TABLE "posts" ("id" integer PRIMARY KEY AUTOINCREMENT NOT NULL, "draft" boolean DEFAULT 't',
              "price" decimal(8,2), "meta" json, "created_at" datetime(6) NOT NULL, "opens" time, "day" date);
            INSERT INTO posts VALUES (1, 't', 5, '{"a":1}', '2024-03-01 10:15:00.5', '2000-01-01 00:01:00', '1970-01-02'),
              (2, NULL, 5.5, NULL, '2024-03-01', NULL, NULL)""";

    @Test
    void django() {
        follow("""
                CREATE TABLE "shop_order" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "paid" bool NOT NULL,
                  "total" decimal NOT NULL, "created" datetime NOT NULL, "count" integer unsigned NOT NULL);
                INSERT INTO shop_order VALUES (1, 1, '10.00', '2024-03-01 10:15:00.123456', 3)""");
        execute("INSERT INTO shop_order VALUES (2, 0, '19.99', '2024-03-02 00:00:00', 0)");

        assertRowsWithoutMisfits(
                "INT64 BOOLEAN FLOAT64 MicroTimestamp INT64",
                "{id=1, paid=true, total=10.0, created=1709288100123456, count=3}",
                "{id=2, paid=false, total=19.99, created=1709337600000000, count=0}");
    }

    @Test
    void rails() {
        follow(RAILS);

        assertRowsWithoutMisfits(
                "INT64 BOOLEAN Decimal Json MicroTimestamp MicroTime Date",
                "{id=1, draft=true, price=5.00, meta='{\"a\":1}', created_at=1709288100500000, opens=60000000, day=1}",
                "{id=2, draft=null, price=5.50, meta=null, created_at=1709251200000000, opens=null, day=null}");
    }

    @Test
    void storedMappingLeavesValuesAsTheyAreAndItsChoicesStay() {
        follow(RAILS, "type.mapping=stored");
        String types = "INT64 STRING FLOAT64 STRING STRING STRING STRING";
        assertRowsWithoutMisfits(
                types,
                "{id=1, draft='t', price=5.0, meta='{\"a\":1}', created_at='2024-03-01 10:15:00.5', opens='2000-01-01 00:01:00', day='1970-01-02'}",
                "{id=2, draft=null, price=5.5, meta=null, created_at='2024-03-01', opens=null, day=null}");

        driver.with("type.mapping=declared").start();

        assertThat(Records.types(driver.take(1).get(0))).isEqualTo(types);
    }

    @Test
    void binaryColumnsThatStartAsNull() {
        follow("""
                CREATE TABLE t (id INTEGER PRIMARY KEY, a BINARY, b varbinary(16), c BYTEA);
                INSERT INTO t (id) VALUES (1)""");
        next(1);
        execute("INSERT INTO t VALUES (2, x'01', x'02', x'03')");

        assertRowsWithoutMisfits("INT64 BYTES BYTES BYTES", "{id=2, a=x01, b=x02, c=x03}");
    }

    @Test
    void sequelizeAndGo() {
        follow("""
                CREATE TABLE t (id UUID PRIMARY KEY, a DATETIME, b timestamp with time zone, code STRING);
                INSERT INTO t VALUES ('0190A1B2-C3D4-7E5F-8A9B-0C1D2E3F4A5B', '2024-03-01 10:20:30.123 +00:00',
                  '2024-03-01 11:20:30.123456789 +0100 CET m=+0.25', '101')""");

        assertRowsWithoutMisfits(
                "Uuid ZonedTimestamp ZonedTimestamp STRING",
                "{id='0190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b', a='2024-03-01T10:20:30.123Z', b='2024-03-01T11:20:30.123456789+01:00', code='101'}");
    }

    @Test
    void declarationThatTheValuesContradictGivesWayToThem() {
        follow("""
                CREATE TABLE t (k DATETIME PRIMARY KEY, seconds TIMESTAMP, nanos DATETIME, mixed DATETIME, day DATE,
                  big DECIMAL(3,1), doc JSON, ref UUID, flag BOOL, anything);
                INSERT INTO t VALUES
                  ('2024-03-01 10:00:00.0000001', 730944000, 1709288430123456789, 5, 20240301, 1234, 'a', zeroblob(16), 2, 1),
                  ('2024-03-01 10:00:00.0000002', NULL, NULL, '2024-03-01', NULL, NULL, NULL, NULL, NULL, 'x')""");

        assertThat(driver.take(2))
                .map(Records::types)
                .containsOnly("STRING FLOAT64 INT64 STRING INT64 Decimal STRING BYTES INT64 STRING");
        assertThat(driver.metric("streaming", "NumberOfMisfitValues")).isEqualTo(0L);
    }

    @Test
    void laravel() {
        follow("""
                CREATE TABLE bill (id INTEGER PRIMARY KEY, due date, paid tinyint(1), rate decimal(4,2), at datetime);
                INSERT INTO bill VALUES (1, '1970-01-02 00:00:00', 1, 5.25, '1970-01-01 00:00:01')""");
        SourceRecord first = driver.take(1).get(0);
        execute("INSERT INTO bill VALUES (2, '1970-01-03 14:05:09', 0, 123.45, '0000-00-00 00:00:00')");

        assertRowsWithoutMisfits(
                "INT64 Date BOOLEAN Decimal MicroTimestamp", "{id=2, due=2, paid=false, rate=123.45, at=null}");
        assertThat(after(first).schema().field("rate").schema().parameters()).containsOnlyKeys("scale");
        assertThat(driver.metric("streaming", "NumberOfAdjustedValues")).isEqualTo(2L);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            INTEGER       | 7                     | 1.5                   | 1.5
            INTEGER       | 7                     | 'n/a'                 | 'n/a'
            tinyint(1)    | 1                     | 2                     | 2
            REAL          | 1.5                   | 9e999                 | 'Infinity'
            TEXT          | 'a'                   | x'ff'                 | xff
            DECIMAL(10,2) | 1.5                   | 1.08437               | 1.08437
            DECIMAL(10,2) | 1.5                   | 0.0000000001          | 1.0E-10
            DECIMAL(20)   | 1                     | 9007199254740993      | 9007199254740993
            DATE          | '1970-01-02'          | '1970-01-01 00:00:01' | 1000000
            DATETIME      | 1709288430123         | 253402214400000       | 253402214400000000
            DATETIME      | 1709288430123         | 1709288430            | 1.70928843E9
            """)
    void oneValueFarDownDecidesTheType(String declared, String usual, String odd, String sent) {
        follow("""
                CREATE TABLE t (id INTEGER PRIMARY KEY, v %s);
                WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT 900)
                INSERT INTO t SELECT i, iif(i = 777, %s, %s) FROM s""".formatted(declared, odd, usual));
        List<SourceRecord> records = driver.take(900);

        assertThat(Records.show(after(records.get(776)).get("v"))).isEqualTo(sent);
        assertThat(records)
                .allMatch(record -> record.valueSchema().equals(records.get(0).valueSchema())
                        && record.headers().isEmpty());
    }

    @Test
    void theFirstEvidentUnitStaysAcrossARestart() {
        follow("CREATE TABLE t (id INTEGER PRIMARY KEY, s TIMESTAMP, ms DATETIME); INSERT INTO t (id) VALUES (1)");
        execute("INSERT INTO t VALUES (2, 1700000000, 1700000000000)");
        next(2);
        driver.start();
        execute("INSERT INTO t VALUES (3, -1.5, 1700000000)");

        assertRowsWithoutMisfits("INT64 MicroTimestamp MicroTimestamp", "{id=3, s=-1500000, ms=1700000000000}");
    }

    @Test
    void keysInOneSpellingGetTheirTypeAndOthersStayText() {
        follow("""
                CREATE TABLE t (a UUID, b UUID, c DATETIME, d DATETIME, PRIMARY KEY (a, b, c, d));
                INSERT INTO t VALUES
                  ('01900000-0000-7000-8000-000000000001', '0190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b', '2024-03-01 10:20:30', '2024-03-01 10:20'),
                  ('0190A1B2-C3D4-7E5F-8A9B-0C1D2E3F4A5B', '0190A1B2-C3D4-7E5F-8A9B-0C1D2E3F4A5B', '2024-03-01 10:20:30.500000', '2024-03-01T10:20')""");

        assertThat(driver.take(2)).map(Records::types).containsOnly("Uuid STRING MicroTimestamp STRING");
        assertThat(log()).contains("t.b is declared UUID, but is sent as string");
    }

    @Test
    void columnTypesGoByNameAndThenByDeclaredType() {
        follow(
                "CREATE TABLE t (a datetime(6), b DATETIME, c unsigned big int); INSERT INTO t VALUES (1, 2, 3)",
                "column.types=DateTime:timestamp(seconds); unsigned big int, (GUID):int32; (?:t).b:string");

        assertRowsWithoutMisfits("Timestamp STRING INT32 INT64", "{a=1000, b='2', c=3, _rowid_=1}");
    }

    @Test
    void prismaWithAColumnThatStartsOutNull() {
        follow("""
                CREATE TABLE "User" ("id" TEXT NOT NULL PRIMARY KEY, "admin" BOOLEAN NOT NULL DEFAULT false,
                  "views" BIGINT, "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP, "deletedAt" DATETIME);
                INSERT INTO User VALUES ('ck1', false, 9007199254740993, 1709288100123, NULL)""");
        execute("UPDATE User SET deletedAt = '2024-03-01 10:16:40'");

        assertRowsWithoutMisfits(
                "STRING BOOLEAN INT64 MicroTimestamp MicroTimestamp",
                "{id='ck1', admin=false, views=9007199254740993, createdAt=1709288100123000, deletedAt=null}",
                "{id='ck1', admin=false, views=9007199254740993, createdAt=1709288100123000, deletedAt=1709288200000000}");
    }

    @Test
    void roomAndUntypedColumns() {
        follow("""
                CREATE TABLE `note` (`uid` INTEGER NOT NULL, `done` INTEGER NOT NULL, `score` REAL, `icon` BLOB,
                  anything, place POINT, PRIMARY KEY(`uid`));
                INSERT INTO note VALUES (1, 1, 2, x'00ff', 7, '(1 2)')""");

        assertRowsWithoutMisfits(
                "INT64 INT64 FLOAT64 BYTES INT64 STRING",
                "{uid=1, done=1, score=2.0, icon=x00ff, anything=7, place='(1 2)'}");
    }

    @Test
    void typeChosenFromValuesSurvivesThemAndARestart() {
        follow("CREATE TABLE t (id INTEGER PRIMARY KEY, at DATETIME); INSERT INTO t VALUES (1, 730944000)");
        execute("UPDATE t SET at = NULL");
        next(2);

        driver.start();
        execute("INSERT INTO t VALUES (2, NULL)");

        assertThat(after(driver.take(1).get(0)).schema().field("at").schema())
                .isEqualTo(Schema.OPTIONAL_FLOAT64_SCHEMA);
    }

    @Test
    void mappedColumnsGetLogicalTypesAndWhatCannotConvertIsAMisfit() {
        follow("""
                CREATE TABLE t (id INTEGER PRIMARY KEY, total DECIMAL, day DATE, at DATETIME, doc JSON);
                INSERT INTO t VALUES (1, 19.9, '1970-01-11', 2, '[1]'), (2, 1e9, 'soon', 1e30, '{')""", "column.types=t.total: Decimal(10, 2); t.day:date; .*\\.at:timestamp(seconds); main.t.doc:json");
        List<SourceRecord> records = assertRoundTrips(driver.take(2));

        assertThat(Records.rows(records))
                .containsExactly(
                        "{id=1, total=19.90, day=10, at=2000, doc='[1]'}",
                        "{id=2, total='1000000000', day='soon', at='1.0E30', doc='{'}");
        assertThat(after(records.get(0)).schema().fields())
                .extracting(field -> field.schema().name())
                .containsExactly(
                        null,
                        "org.apache.kafka.connect.data.Decimal",
                        "io.debezium.time.Date",
                        "io.debezium.time.Timestamp",
                        "io.debezium.data.Json");
        assertThat(after(records.get(1)).schema().fields())
                .allMatch(field -> field.schema().name() == null);
    }

    @Test
    void oddNamesBecomeValidAndStayDistinct() {
        follow("""
                CREATE TABLE "1st" (id INTEGER PRIMARY KEY, "a$1", "a#1", a_1, "1st", "my col", "");
                CREATE TABLE 用户 (名字, 地址); CREATE TABLE 订单 (a);
                INSERT INTO "1st" VALUES (1, 2, 3, 4, 5, 6, 7); INSERT INTO 用户 VALUES (1, 2); INSERT INTO 订单 VALUES (1)""", "topic.prefix=my-app", "schema.name.adjustment.mode=avro", "field.name.adjustment.mode=AVRO");

        assertThat(summaries(assertRoundTrips(driver.take(3))))
                .containsExactly(
                        "my-app.1st {id=1} r {id=1, a_u00241=2, a_u00231=3, a_1=4, _1st=5, my_col=6, _u0000=7}",
                        "my-app._u7528_u6237 {_rowid_=1} r {_u540d_u5b57=1, _u5730_u5740=2, _rowid_=1}",
                        "my-app._u8ba2_u5355 {_rowid_=1} r {a=1, _rowid_=1}");
    }

    private void assertRowsWithoutMisfits(String types, String... rows) {
        List<SourceRecord> records = assertRoundTrips(driver.take(rows.length));
        assertThat(Records.rows(records)).containsExactly(rows);
        assertThat(records).map(Records::types).containsOnly(types);
        assertThat(driver.metric("streaming", "NumberOfMisfitValues")).isEqualTo(0L);
    }
}
