package io.rowtail.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.cli.doctor.DoctorCommand;
import io.rowtail.cli.source.ConnectorJson;
import io.rowtail.connect.Records;
import io.rowtail.connect.TaskDriver;
import io.rowtail.testing.Application;
import io.rowtail.testing.Local;
import io.rowtail.threephase.ThreePhase;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class DoctorCommandTest {
    @AutoClose
    private static final Application APP = new Application();

    @TempDir
    private Path directory;

    private final StringWriter out = new StringWriter();

    @Test
    void showsEachTablesTopicKeyAndTypesAndCreatesNothing() {
        Path database = APP.create(directory.resolve("app.db"), """
                CREATE TABLE users (id INTEGER PRIMARY KEY, age INT, seen_at INT);
                INSERT INTO users VALUES (1, 'n/a', 1709288100), (2, 40, NULL);
                CREATE TABLE "log\033[2J" (line)""");

        assertThat(doctor(database.toString(), "--topic-prefix=app")).isZero();

        assertThat(out.toString())
                .contains("users  topic app.users  key id")
                .contains("age      STRING  INT; 1 of 2 values do not fit the declared type, the first at rowid 1")
                .contains("seen_at  INT64   INT; looks like micro_timestamp(seconds)")
                .contains("topic app.log_u001b_u005b2J  key _rowid_")
                .contains("Capture will start, but see the warnings")
                .doesNotContain("\033");
        assertThat(directory.resolve(".app.db-rowtail")).doesNotExist();
    }

    @Test
    void reportsALeftoverLogWithARemedyThatWorks() {
        Path database = directory.resolve("app.db");
        try (Application doomed = new Application()) {
            doomed.create(database, "CREATE TABLE t (a)");
            assertThat(doctor(database.toString())).isZero();
            assertThat(out.toString()).doesNotContain("-wal holds");
        }
        assertThat(doctor(database.toString())).isZero();
        assertThat(out.toString())
                .contains(database + "-wal holds", "without SQLite's usual locks", "Never delete")
                .doesNotContain("quick_check");
        assertThat(Path.of(database + "-wal")).isNotEmptyFile();

        Local.run(database, "PRAGMA quick_check");
        assertThat(Path.of(database + "-wal")).doesNotExist();
    }

    @Test
    void suggestsSettingsThatTheConnectorTakesAndShowsNoValue() throws IOException {
        Path database = APP.create(directory.resolve("app.db"), """
                CREATE TABLE "a;b, (c" (n INT, ZDATE TIMESTAMP, body TEXT, ref GUID, at TEXT, r REAL);
                INSERT INTO "a;b, (c" VALUES ('SECRET', 730981230.75, 'SECRET' || char(0), zeroblob(16), '1970-01-01 00:00:01', x'00')""");

        assertThat(doctor(database.toString())).isZero();

        assertThat(out.toString())
                .contains("1 of 1 values hold NUL, which PostgreSQL refuses")
                .doesNotContain("SECRET", "730981230");
        String json =
                out.toString().lines().filter(line -> line.startsWith("  \"")).collect(joining("", "{", "}"));
        try (TaskDriver driver = new TaskDriver().with("database.path=" + database, "include.schema.changes=false")) {
            new ObjectMapper()
                    .readTree(json)
                    .properties()
                    .forEach(setting -> driver.with(
                            setting.getKey() + "=" + setting.getValue().asText()));
            assertThat(Records.show(Records.value(driver.start().take(1).get(0)).get("after")))
                    .isEqualTo(
                            "{n='SECRET', ZDATE=1709288430750000, body=x53454352455400, ref='00000000-0000-0000-0000-000000000000', at=1000000, r=x00, _rowid_=1}");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"wal", "three-phase"})
    void showsTheTypesThatAConnectorHasChosen(String mode) {
        Path database = APP.create(directory.resolve("app.db"), """
                CREATE TABLE t (id INTEGER PRIMARY KEY, at DATETIME); INSERT INTO t VALUES (1, '2024-03-01')""");
        ThreePhase.setup(database, "t");
        assertThat(doctor(database.toString())).isZero();
        assertThat(out.toString()).containsPattern("at +MICRO_TIMESTAMP +DATETIME");

        try (TaskDriver driver = new TaskDriver()
                .with(
                        "database.path=" + database,
                        "capture.mode=" + mode,
                        "table.include.list=t",
                        "type.mapping=stored",
                        "include.schema.changes=false")) {
            driver.start().take(1);
        }

        assertThat(doctor(database.toString())).isZero();
        assertThat(out.toString()).contains("the types that test has chosen").containsPattern("at +STRING +DATETIME");
    }

    @Test
    void readsEveryRowAndGoesByAConnectorsSettings() throws IOException {
        Path database = APP.create(directory.resolve("app.db"), """
                CREATE TABLE t (id INTEGER PRIMARY KEY, n INT, note TEXT); CREATE TABLE "a.b" (note TEXT);
                WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT 10000)
                INSERT INTO t SELECT i, iif(i = 4321, 'n/a', i), iif(i = 9876, char(0), 'a') FROM s""");
        String settings =
                "\"database.path\": \"%s\", \"topic.prefix\": \"shop\", \"tasks.max\": 1, ".formatted(database);

        assertThat(doctorWith(settings + "\"column.types\": \"t.n:int64\", \"message.key.columns\": \"t:note\""))
                .isOne();
        assertThat(warnings())
                .containsExactlyInAnyOrder(
                        "Table a.b has a dot in its name, which a JDBC sink takes for a schema's",
                        "t: 9998 of 10000 rows have the key of another row",
                        "t.n, sent as int64: 1 of 10000 values are misfits, the first at rowid 4321",
                        "t.note, sent as string: 1 of 10000 values hold NUL, which PostgreSQL refuses in text, the first at rowid 9876");

        assertThat(doctorWith(settings + "\"column.types\": \"t.n:string\", \"column.exclude.list\": \"t.note\""))
                .isOne();
        assertThat(warnings()).anyMatch(line -> line.startsWith("a.b.note is sent, and has the name of t.note"));

        assertThat(
                        doctorWith(
                                settings
                                        + "\"column.types\": \"t.n:string\", \"column.exclude.list\": \"t.note\", \"table.include.list\": \"t\""))
                .isZero();
        assertThat(out.toString()).contains("topic shop.t", "Capture will work.");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "[{}]",
                "{\"config\": \"a=b\"}",
                "{\"spec\": {\"config\": {}}}",
                "{\"config\": {\"table.include.list\": [\"t\"]}}"
            })
    void refusesAConfigWhoseSettingsItWouldMiss(String json) throws IOException {
        Path config = Files.writeString(directory.resolve("connector.json"), json);

        assertThatThrownBy(() -> ConnectorJson.read(config).settings())
                .hasMessageContaining("is not a connector's JSON");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            table.include.list     | user           | 'user'
            Table.Include.List     | user           | 'user'
            column.exclude.list    | users.pasword  | 'users.pasword'
            column.types           | users.nn:int32 | 'users.nn'
            column.types           | MONEY:int32    | 'MONEY'
            row.filter.users       | nope = 1       | nope
            column.blacklist       | users.password | no such setting
            column.hash.salt.PEPPER | users.password | no such setting
            snapshot.mode          | never          | use no_data
            max.batch.size         | many           | max.batch.size
            database.glob          | /data/*.db     | not both
            snapshot.modes         | no_data        | Write snapshot.mode
            delta.columns          | users.pasword  | 'users.pasword'
            signal.enabled.channels | source        | signal.enabled.channels
            producer.override.max.request.size | 1MB | max.request.size
            """)
    void aSettingThatTheConnectorRefusesIsAProblem(String name, String value, String reason) throws IOException {
        Path database = APP.create(directory.resolve("app.db"), "CREATE TABLE users (n INT, password TEXT)");

        assertThat(doctorWith("\"database.path\": \"%s\", \"%s\": \"%s\"".formatted(database, name, value)))
                .isOne();

        assertThat(out.toString().lines()).anyMatch(line -> line.startsWith("PROBLEM") && line.contains(reason));
        assertThat(out.toString()).doesNotContain("PEPPER");
    }

    @Test
    void aDecimalWithoutAScaleShowsAsTheFloatThatIsSent() {
        Path database = APP.create(directory.resolve("app.db"), "CREATE TABLE t (m MONEY, d DECIMAL(5,2))");

        assertThat(doctor(database.toString())).isZero();

        assertThat(out.toString()).containsPattern("m +FLOAT64 +MONEY").containsPattern("d +DECIMAL\\(\\*,2\\)");
    }

    @Test
    void aValueFromAConfigProviderIsNoMistake() throws IOException {
        Path database = APP.create(directory.resolve("app.db"), "CREATE TABLE users (n INT)");

        assertThat(doctorWith("\"database.path\": \"%s\", \"max.batch.size\": \"${env:BATCH}\"".formatted(database)))
                .isZero();

        assertThat(out.toString()).contains("only the worker can fill it in: max.batch.size", "Capture will work.");
    }

    @Test
    void aNameThatHasGoneSinceTheConnectorRanIsOnlyAWarning() throws IOException {
        Path database = APP.create(
                directory.resolve("app.db"), "CREATE TABLE t (n INT); CREATE TABLE old (n); INSERT INTO t VALUES (1)");
        try (TaskDriver driver = new TaskDriver()
                .with(
                        "name=shop",
                        "database.path=" + database,
                        "table.exclude.list=old",
                        "include.schema.changes=false")) {
            driver.start().take(1);
        }
        APP.execute(database, "DROP TABLE old");

        doctorWith("\"database.path\": \"%s\", \"table.exclude.list\": \"old\"".formatted(database));

        assertThat(warnings()).singleElement().asString().contains("'old'");
        assertThat(out.toString()).doesNotContain("PROBLEM");
    }

    @Test
    void examinesOnlyTheDatabasesAndRowsThatTheConnectorSends() throws IOException {
        String table = "CREATE TABLE t (id INTEGER PRIMARY KEY, n INT, doc TEXT); INSERT INTO t VALUES ";
        APP.create(directory.resolve("a.db"), table + "(1, 1, '{}'), (2, 2, char(0))");
        APP.create(directory.resolve("old.db"), table + "(1, 1.5, '{}')");
        String fleet = "\"database.glob\": \"%s/*.db\", \"database.exclude.list\": \"old.db\", ".formatted(directory);

        assertThat(doctorWith(fleet + "\"row.filter.t\": \"id = 1\"")).isZero();
        assertThat(out.toString()).containsPattern("n +INT64");

        assertThat(doctorWith(fleet + "\"row.filter.t\": \"abs(-9223372036854775807 - n) > 0\""))
                .isOne();
        assertThat(out.toString()).contains("Capture will not work");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            printf('%.40000c', 'a')     | false
            printf('%.49000c', 'a')     | true
            printf('%.30000c', '"')     | true
            printf('%.10000c', char(1)) | true
            """)
    void warnsOfARowWhoseUpdateWouldStopTheConnector(String text, boolean stops) throws IOException {
        Path database = APP.create(
                directory.resolve("app.db"),
                "CREATE TABLE t (id INTEGER PRIMARY KEY, n INT, body TEXT); INSERT INTO t VALUES (1, 1, %s)"
                        .formatted(text));

        doctorWith("\"database.path\": \"%s\", \"record.max.bytes\": 100000".formatted(database));

        assertThat(String.join("", warnings()).contains("too large")).isEqualTo(stops);
        try (TaskDriver driver = new TaskDriver()
                .with("database.path=" + database, "record.max.bytes=100000", "include.schema.changes=false")) {
            driver.start().take(1);
            APP.execute(database, "UPDATE t SET n = 2");
            assertThat(String.valueOf(catchThrowable(() -> driver.take(1))))
                    .contains(stops ? "over the limit" : "null");
        }
    }

    @Test
    void aTableListHidesNoColumnName() throws IOException {
        Path database = APP.create(
                directory.resolve("app.db"),
                "CREATE TABLE t (id INTEGER PRIMARY KEY, pin); CREATE TABLE u (id INTEGER PRIMARY KEY, pin)");
        String settings = "\"database.path\": \"%s\", \"table.include.list\": \"t\", ".formatted(database);

        assertThat(doctorWith(settings + "\"field.name.adjustment.mode\": \"avro\""))
                .isZero();

        doctorWith(settings + "\"column.exclude.list\": \"u.pin\"");
        assertThat(warnings()).singleElement().asString().startsWith("t.pin is sent, and has the name of u.pin");
    }

    @Test
    void comparesTheTenantsOfAFleet() throws IOException {
        String table =
                "CREATE TABLE t (k UUID PRIMARY KEY, v %s, xmin, %s BLOB); INSERT INTO t VALUES ('%s', 1, 1, %s);";
        String id = "0190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b";
        APP.create(directory.resolve("a.db"), table.formatted("INT", "é".repeat(32), id, "NULL"));
        APP.create(
                directory.resolve("b.db"),
                table.formatted("INT", "é".repeat(32), id, "NULL") + "INSERT INTO t (k) SELECT upper(k) FROM t");
        APP.create(directory.resolve("c.db"), table.formatted("REAL", "é".repeat(32), id, "zeroblob(900000)"));

        assertThat(doctor("--glob", directory + "/*.db")).isZero();

        assertThat(String.join("\n", warnings()))
                .contains("differ in t.v: it is int in 2, such as " + directory.resolve("a.db") + "; real in 1")
                .contains("t.k is sent as string, since its keys could collide")
                .contains("t.xmin has the name of a system column", "has a name of over 63 bytes")
                .contains(
                        "1 of 1 rows are too large for a record, the first at rowid 1 in " + directory.resolve("c.db"));
        assertThat(doctor("--glob", directory + "/*.db", "--exit-code")).isOne();

        Files.writeString(directory.resolve("d.db"), "no database".repeat(100));
        assertThat(doctor("--glob", directory + "/*.db")).isOne();
        assertThat(doctor("--glob", directory + "/*.none")).isOne();
    }

    @Test
    void reportsEveryProblemWithItsRemedy() {
        Path database = directory.resolve("app.db");
        APP.execute(database, "CREATE TABLE t (a)");

        assertThat(doctor(
                        database.toString(),
                        "--state",
                        database.resolve("store").toString()))
                .isOne();

        assertThat(out.toString().lines().filter(line -> line.startsWith("PROBLEM")))
                .singleElement()
                .asString()
                .contains("choose another state directory");
        assertThat(out.toString()).contains("Capture will not work");
    }

    @ParameterizedTest
    @CsvSource({
        "journal_mode = WAL, every commit arrives singly",
        "journal_mode = DELETE, It uses a rollback journal",
        "journal_mode = TRUNCATE, Its journal is reused",
        "locking_mode = EXCLUSIVE, Its journal is reused",
        "journal_mode = MEMORY; PRAGMA locking_mode = EXCLUSIVE, Otherwise no change arrives until it closes",
        "locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL, No change arrives until it closes"
    })
    void saysHowTheDatabaseWillBeFollowed(String pragma, String verdict) {
        Path database = directory.resolve("app.db");
        APP.execute(database, "PRAGMA " + pragma + "; CREATE TABLE t (a)");
        assertThat(doctor(database.toString())).isZero();
        assertThat(out.toString()).contains(verdict).doesNotContain("-wal holds");
    }

    @Test
    void namesTheTablesThatAreNotOrdinary() {
        Path database = APP.create(directory.resolve("app.db"), """
                CREATE VIRTUAL TABLE docs USING fts5(body); CREATE TABLE geo_tiles(a); CREATE TABLE odd(a);
                PRAGMA writable_schema = ON;
                INSERT INTO sqlite_schema VALUES ('table', 'geo', 'geo', 0, 'CREATE VIRTUAL TABLE geo USING atlas(a)');
                UPDATE sqlite_schema SET sql = sql || ' RANDOM ROWID' WHERE name = 'odd'""");

        assertThat(doctor(database.toString())).isOne();

        assertThat(out.toString())
                .contains("docs  is a full-text table, and is captured only when named")
                .contains("unknown module atlas, and may keep its storage in geo_tiles.")
                .contains("PROBLEM  Table odd cannot be captured")
                .doesNotContain("odd  topic");
    }

    private List<String> warnings() {
        return out.toString()
                .lines()
                .filter(line -> line.startsWith("WARNING"))
                .map(line -> line.substring("WARNING  ".length()))
                .toList();
    }

    private int doctorWith(String settings) throws IOException {
        out.getBuffer().setLength(0);
        Path file = Files.writeString(
                directory.resolve("connector.json"), "{\"name\": \"shop\", \"config\": {%s}}".formatted(settings));
        return doctor("--exit-code", "--config", file.toString());
    }

    private int doctor(String... arguments) {
        return new CommandLine(new DoctorCommand()).setOut(new PrintWriter(out)).execute(arguments);
    }
}
