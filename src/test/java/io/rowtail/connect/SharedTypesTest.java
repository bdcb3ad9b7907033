package io.rowtail.connect;

import static io.rowtail.connect.Converters.assertBackwardCompatible;
import static io.rowtail.connect.Records.after;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.threephase.ThreePhase;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A field has one type for all of a topic's databases, and what a migration does to that. */
class SharedTypesTest extends ConnectorFixture {
    private static final String REGISTRY = "value.converter.schema.registry.url=unused";
    private static final String TABLE = "CREATE TABLE t (id INTEGER PRIMARY KEY, v %s);";

    @ParameterizedTest
    @ValueSource(strings = {"wal", "three-phase"})
    void typesAreChosenFromTheRowsOfAllTenants(String mode) {
        String table = "CREATE TABLE t (id INTEGER PRIMARY KEY, v, at DATETIME);";
        List<String> rows = List.of("1, 5, NULL", "2, 6, NULL", "3, 2.75, '2024-03-01 08:00:00+00:00'");
        for (int i = 0; i < rows.size(); i++) {
            app.create(tenant(i), table + "INSERT INTO t VALUES (%s)".formatted(rows.get(i)));
            if (mode.equals("three-phase")) {
                ThreePhase.setup(tenant(i), "t");
            }
        }
        driver.with("database.glob=" + directory + "/*.db", "tasks.max=2", "capture.mode=" + mode)
                .start();

        assertThat(driver.take(3)).map(Records::types).containsOnly("INT64 FLOAT64 ZonedTimestamp STRING");
    }

    @Test
    void tenantsWithTopicsOfTheirOwnHaveTypesOfTheirOwn() {
        app.create(tenant(0), TABLE.formatted("") + "INSERT INTO t VALUES (1, 5)");
        app.create(tenant(1), TABLE.formatted("") + "INSERT INTO t VALUES (1, 'x')");
        driver.with("database.glob=" + directory + "/*.db", "topic.per.database=true")
                .start();
        driver.store(driver.take(2));
        app.execute(tenant(0), "UPDATE t SET v = NULL");
        app.execute(tenant(1), "UPDATE t SET v = 5");

        assertThat(driver.start().take(2))
                .map(Records::types)
                .containsExactlyInAnyOrder("INT64 INT64 STRING", "INT64 STRING STRING");
    }

    @ParameterizedTest
    @CsvSource({
        "INTEGER, REAL, FLOAT64",
        "REAL, INTEGER, FLOAT64",
        "INTEGER, TEXT, INT64",
        "TEXT, INTEGER, STRING",
        "'DECIMAL(9,2)', 'DECIMAL(12,4)', Decimal"
    })
    void aRollingMigrationStaysBackwardCompatibleUnderARegistry(String was, String now, String type) {
        List<SourceRecord> records = new ArrayList<>(fleet(was, REGISTRY));
        List<String> steps = List.of(
                "1 " + retype(now),
                "0 ALTER TABLE t ADD COLUMN w TEXT;",
                "1 ",
                "0 ",
                "0 ALTER TABLE t DROP COLUMN w;" + retype(now));
        for (String step : steps) {
            app.execute(tenant(step.charAt(0) - '0'), step.substring(2) + "INSERT INTO t (v) VALUES (7)");
            long id = Long.parseLong(app.query(tenant(step.charAt(0) - '0'), "SELECT max(id) FROM t")
                    .get(0));
            records.addAll(driver.takeThrough(record -> after(record).getInt64("id") == id));
        }

        assertBackwardCompatible(records);
        assertThat(records.subList(2, records.size()))
                .map(record -> Records.types(record).split(" ", -1)[1])
                .containsOnly(type);
    }

    @Test
    void aWiderTypeReachesTheTenantsOfOtherTasks() {
        // These two names fall to different tasks.
        for (int i : List.of(0, 2)) {
            app.create(tenant(i), TABLE.formatted("INTEGER") + "INSERT INTO t VALUES (1, 5)");
        }
        driver.with("database.glob=" + directory + "/*.db", "tasks.max=2")
                .start()
                .take(2);
        app.execute(tenant(0), retype("REAL"));
        driver.take(1);

        driver.pollUntil(() -> {
            app.execute(tenant(2), "UPDATE t SET v = v + 1");
            return Records.types(driver.take(1).get(0)).equals("INT64 FLOAT64 STRING");
        });
    }

    @Test
    void underARegistryAMisfitStopsOnlyItsTenantAndANewFieldTakesIt() {
        List<SourceRecord> records = new ArrayList<>(fleet("INTEGER", REGISTRY));
        app.execute(tenant(0), "INSERT INTO t VALUES (2, 'n/a')");
        driver.pollUntil(() -> log().contains("column.types=t.v:string as new_name"));
        app.execute(tenant(1), "INSERT INTO t VALUES (3, 6)");
        records.addAll(driver.store(driver.take(1)));
        assertThat(Records.rows(records)).last().isEqualTo("{id=3, v=6, _db='1.db'}");

        List<SourceRecord> retyped = new ArrayList<>(records);
        retyped.addAll(driver.with("column.types=t.v:string").start().take(1));
        assertThatThrownBy(() -> assertBackwardCompatible(retyped)).hasMessageContaining("MISSING_UNION_BRANCH");

        records.addAll(driver.with("column.types=t.v:string as v_text").start().take(1));
        assertBackwardCompatible(records);
        assertThat(Records.rows(records)).last().isEqualTo("{id=2, v_text='n/a', _db='0.db'}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            INTEGER      | 5            | REAL          | 2.5                | float64               | 2.5
            INTEGER      | 5            | DECIMAL(9,2)  | 2.5                | decimal(*,2)          | 2.50
            DECIMAL(9,2) | 5            | DECIMAL(12,4) | 2.125              | decimal(*,4)          | 2.1250
            DECIMAL(9,2) | 5            | DOUBLE        | 2.125              | float64               | 2.125
            DATE         | '1970-01-02' | DATETIME      | '1970-01-01 00:01' | micro_timestamp(auto) | 60000000
            """)
    void aValueThatASinkWouldRoundWaitsForTheUser(
            String was, String old, String now, String wider, String type, String sent) {
        follow(TABLE.formatted(was) + "INSERT INTO t VALUES (1, %s)".formatted(old));
        SourceRecord first = driver.store(driver.take(1)).get(0);
        execute(retype(now) + "INSERT INTO t VALUES (2, %s); INSERT INTO t VALUES (3, %s)".formatted(old, wider));

        List<SourceRecord> widened =
                driver.store(driver.takeThrough(record -> after(record).getInt64("id") == 2));
        assertThat(widened.get(0).valueSchema()).isNotEqualTo(first.valueSchema());
        assertThatThrownBy(() -> driver.take(1))
                .hasMessageContainingAll("rowid 3", "a sink may round", "column.types=t.v:" + type);

        assertThat(Records.rows(driver.with("column.types=t.v:" + type).start().take(1)))
                .containsExactly("{id=3, v=%s}".formatted(sent));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            INT  | 5                     | REAL     | 4.5                   | float64               | keep
            DATE | '1970-01-02 00:00:00' | DATETIME | '1970-01-02 00:01:00' | micro_timestamp(auto) | null
            """)
    void soDoesAKeyThatASinkWouldRoundToAnother(
            String was, String old, String now, String wider, String type, String mode) {
        String table = "CREATE TABLE %s (k %s PRIMARY KEY, v TEXT);";
        follow(
                table.formatted("t", was) + "INSERT INTO t VALUES (%s, 'old')".formatted(old),
                "tombstones.on.delete=false",
                "misfit.handling.mode=" + mode);
        driver.store(driver.take(1));
        execute("BEGIN;" + table.formatted("n", now)
                + "INSERT INTO n SELECT * FROM t; DROP TABLE t; ALTER TABLE n RENAME TO t; COMMIT");
        driver.store(driver.take(3));
        execute("INSERT INTO t VALUES (%s, 'wider')".formatted(wider));

        assertThatThrownBy(() -> driver.take(1))
                .hasMessageContainingAll("a sink may round", "column.types=t.k:" + type);
        assertThat(Records.rows(driver.with("column.types=t.k:" + type).start().take(1)))
                .singleElement()
                .asString()
                .contains("v='wider'");
    }

    @ParameterizedTest
    @CsvSource({
        "1700000000000, 1700000000, 1700000000000000, 5000000",
        "1700000000, 1700000000000, 1700000000000000, 5000",
        "1700000000000, 86400000, 86400000000, 5000"
    })
    void aColumnOfNullsHasItsNeighboursUnitOnlyUntilItShowsItsOwn(long other, long own, long micros, long five) {
        follow("CREATE TABLE t (id INTEGER PRIMARY KEY, a TIMESTAMP, b TIMESTAMP); INSERT INTO t VALUES (1, %d, NULL)"
                .formatted(other));
        driver.take(1);
        execute("INSERT INTO t (b) VALUES (%d), (5)".formatted(own));

        assertThat(driver.take(2)).map(record -> after(record).get("b")).containsExactly(micros, five);
    }

    @Test
    void aColumnThatBecomesTextIsSentAsTextWithoutARegistry() {
        follow(TABLE.formatted("INTEGER") + "INSERT INTO t VALUES (1, 5)");
        next(1);
        execute(retype("TEXT"));

        assertThat(next(1)).containsExactly("app.t {id=1} u {id=1, v='5'} > {id=1, v='5'}");
        assertThat(log()).contains("t.v is now declared TEXT. It was sent as int64, and is now sent as string");
    }

    @Test
    void typesOutliveAReset() {
        follow(TABLE.formatted("") + "INSERT INTO t VALUES (1, 2.5)");
        execute("UPDATE t SET v = 3");
        next(2);
        driver.stop();
        driver.resetOffsets();

        assertThat(Records.rows(driver.start().take(1))).containsExactly("{id=1, v=3.0}");
    }

    private List<SourceRecord> fleet(String declared, String... settings) {
        for (int i = 0; i < 2; i++) {
            app.create(tenant(i), TABLE.formatted(declared) + "INSERT INTO t VALUES (1, 5)");
        }
        return driver.store(driver.with("database.glob=" + directory + "/*.db")
                .with(settings)
                .start()
                .take(2));
    }

    private Path tenant(int number) {
        return directory.resolve(number + ".db");
    }

    private static String retype(String declared) {
        return "BEGIN; CREATE TABLE n (id INTEGER PRIMARY KEY, v %s); INSERT INTO n SELECT * FROM t; DROP TABLE t; ALTER TABLE n RENAME TO t; COMMIT;"
                .formatted(declared);
    }
}
