package io.rowtail.connect;

import static io.rowtail.connect.Converters.assertRoundTrips;
import static io.rowtail.connect.Records.after;
import static io.rowtail.connect.Records.summaries;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

/** Tables as their frameworks declare and fill them. Every record also goes through JSON and Avro. */
class TypesTest extends ConnectorFixture {
    @Test
    void django() {
        follow("""
                CREATE TABLE "shop_order" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "paid" bool NOT NULL,
                  "total" decimal NOT NULL, "created" datetime NOT NULL, "count" integer unsigned NOT NULL);
                INSERT INTO shop_order VALUES (1, 1, '10.00', '2024-03-01 10:15:00.123456', 3)""");
        execute("INSERT INTO shop_order VALUES (2, 0, '19.99', '2024-03-02 00:00:00', 0)");

        assertRowsWithoutMisfits(
                "{id=1, paid=true, total=10.0, created='2024-03-01 10:15:00.123456', count=3}",
                "{id=2, paid=false, total=19.99, created='2024-03-02 00:00:00', count=0}");
    }

    @Test
    void rails() {
        follow("""
                CREATE TABLE "posts" ("id" integer PRIMARY KEY AUTOINCREMENT NOT NULL, "draft" boolean DEFAULT 't',
                  "price" decimal(8,2), "meta" json, "created_at" datetime(6) NOT NULL);
                INSERT INTO posts VALUES (1, 't', 5, '{"a":1}', '2024-03-01 10:15:00.5'), (2, NULL, 5.5, NULL, '2024-03-01')""");

        assertRowsWithoutMisfits(
                "{id=1, draft='t', price=5.0, meta='{\"a\":1}', created_at='2024-03-01 10:15:00.5'}",
                "{id=2, draft=null, price=5.5, meta=null, created_at='2024-03-01'}");
    }

    @Test
    void prismaWithAColumnThatStartsOutNull() {
        follow("""
                CREATE TABLE "User" ("id" TEXT NOT NULL PRIMARY KEY, "admin" BOOLEAN NOT NULL DEFAULT false,
                  "views" BIGINT, "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP, "deletedAt" DATETIME);
                INSERT INTO User VALUES ('ck1', false, 9007199254740993, 1709288100123, NULL)""");
        execute("UPDATE User SET deletedAt = 1709288200000");

        assertRowsWithoutMisfits(
                "{id='ck1', admin=false, views=9007199254740993, createdAt=1709288100123, deletedAt=null}",
                "{id='ck1', admin=false, views=9007199254740993, createdAt=1709288100123, deletedAt=1709288200000}");
    }

    @Test
    void roomAndUntypedColumns() {
        follow("""
                CREATE TABLE `note` (`uid` INTEGER NOT NULL, `done` INTEGER NOT NULL, `score` REAL, `icon` BLOB,
                  anything, place POINT, PRIMARY KEY(`uid`));
                INSERT INTO note VALUES (1, 1, 2, x'00ff', 7, '(1 2)')""");

        assertRowsWithoutMisfits("{uid=1, done=1, score=2.0, icon=x00ff, anything=7, place='(1 2)'}");
    }

    @Test
    void misfitsOfACsvImportKeepTheirOwnTypeForOneRecord() {
        follow("""
                CREATE TABLE csv (id INTEGER PRIMARY KEY, age INTEGER, weight REAL, name TEXT);
                INSERT INTO csv VALUES (1, '', 9e999, CAST(x'ff' AS TEXT)), (2, 4.5, 'n/a', x'01'), (3, 40, 1.5, 'ok')""");
        List<SourceRecord> records = assertRoundTrips(driver.take(3));

        assertThat(Records.rows(records))
                .containsExactly(
                        "{id=1, age='', weight='Infinity', name=xff}",
                        "{id=2, age=4.5, weight='n/a', name=x01}",
                        "{id=3, age=40, weight=1.5, name='ok'}");
        assertThat(after(records.get(2)).schema().field("age").schema()).isEqualTo(Schema.OPTIONAL_INT64_SCHEMA);
        assertThat(driver.metric("streaming", "NumberOfMisfitValues")).isEqualTo(6L);
    }

    @Test
    void imagesOfOneUpdateCanDifferInType() {
        follow(
                "CREATE TABLE t (k INT PRIMARY KEY, n INT); INSERT INTO t VALUES ('x', '')",
                "snapshot.mode=no_data",
                "provide.transaction.metadata=true",
                "include.schema.changes=true");
        execute("UPDATE t SET n = 5; ALTER TABLE t ADD COLUMN more");

        assertThat(summaries(assertRoundTrips(driver.take(4))))
                .containsExactly("BEGIN", "app.t {k='x'} u {k='x', n=''} > {k='x', n=5}", "END", "app");
    }

    @Test
    void typeChosenFromValuesSurvivesThemAndARestart() {
        follow("CREATE TABLE t (id INTEGER PRIMARY KEY, at DATETIME); INSERT INTO t VALUES (1, 1709288100)");
        execute("UPDATE t SET at = NULL");
        next(2);

        driver.start();
        execute("INSERT INTO t VALUES (2, NULL)");

        assertThat(after(driver.take(1).get(0)).schema().field("at").schema()).isEqualTo(Schema.OPTIONAL_INT64_SCHEMA);
    }

    @Test
    void mappedColumnsGetLogicalTypesAndWhatCannotConvertIsAMisfit() {
        follow("""
                CREATE TABLE t (id INTEGER PRIMARY KEY, total DECIMAL, day DATE, at DATETIME, doc JSON);
                INSERT INTO t VALUES (1, 19.9, '1970-01-11', 2, '[1]'), (2, 0.125, 'soon', 1.5, '{')""", "column.types=t.total: Decimal(10, 2); t.day:date; .*\\.at:timestamp(seconds); main.t.doc:json");
        List<SourceRecord> records = assertRoundTrips(driver.take(2));

        assertThat(Records.rows(records))
                .containsExactly(
                        "{id=1, total=19.90, day=10, at=2000, doc='[1]'}",
                        "{id=2, total=0.125, day='soon', at=1.5, doc='{'}");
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

    private void assertRowsWithoutMisfits(String... rows) {
        assertThat(Records.rows(assertRoundTrips(driver.take(rows.length)))).containsExactly(rows);
        assertThat(driver.metric("streaming", "NumberOfMisfitValues")).isEqualTo(0L);
    }
}
