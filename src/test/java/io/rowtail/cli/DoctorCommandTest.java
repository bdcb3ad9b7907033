package io.rowtail.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.connect.Records;
import io.rowtail.connect.TaskDriver;
import io.rowtail.testing.Application;
import io.rowtail.testing.Local;
import io.rowtail.threephase.ThreePhase;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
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
                CREATE TABLE users (id INTEGER PRIMARY KEY, age INT, seen DATETIME);
                INSERT INTO users VALUES (1, 'n/a', 1709288100), (2, 40, NULL);
                CREATE TABLE "log\033[2J" (line)""");

        assertThat(doctor(database.toString(), "--topic-prefix=app")).isZero();

        assertThat(out.toString())
                .contains("users  topic app.users  key id")
                .contains("age   INT64    INT; 1 of 2 sampled values do not fit")
                .contains("seen  FLOAT64  DATETIME, by its values; looks like micro_timestamp(seconds)")
                .contains("topic app.log_u001b_u005b2J  key _rowid_")
                .contains("Capture will work.")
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
                .contains("1 of 1 sampled values hold NUL, which PostgreSQL refuses")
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
                            "{n='SECRET', ZDATE=1709288430750000, body=x53454352455400, ref='00000000-0000-0000-0000-000000000000', at=1000000, r=null, _rowid_=1}");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"wal", "three-phase"})
    void showsTheTypesThatAConnectorHasChosen(String mode) {
        Path database = APP.create(directory.resolve("app.db"), """
                CREATE TABLE t (id INTEGER PRIMARY KEY, at DATETIME); INSERT INTO t VALUES (1, '2024-03-01')""");
        ThreePhase.setup(database, "t");
        assertThat(doctor(database.toString())).isZero();
        assertThat(out.toString()).containsPattern("at +MICRO_TIMESTAMP +DATETIME, by its values");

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
        assertThat(out.toString()).containsPattern("at +STRING +DATETIME, chosen by test");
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

    private int doctor(String... arguments) {
        return new CommandLine(new DoctorCommand()).setOut(new PrintWriter(out)).execute(arguments);
    }
}
