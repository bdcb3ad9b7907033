package io.rowtail.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.testing.Application;
import io.rowtail.testing.Local;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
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
                INSERT INTO users VALUES (1, '', 1709288100), (2, 40, NULL);
                CREATE TABLE "log\033[2J" (line)""");

        assertThat(doctor(database.toString(), "--topic-prefix=app")).isZero();

        assertThat(out.toString())
                .contains("users  topic app.users  key id")
                .contains("age   INT64    INT; 1 of 2 sampled values will keep their own type")
                .contains("seen  INT64    DATETIME, typed by its values")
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
            assertThat(out.toString()).doesNotContain("left over");
        }
        assertThat(doctor(database.toString())).isZero();
        assertThat(out.toString()).contains(database + "-wal holds", "left over", "PRAGMA quick_check");
        assertThat(Path.of(database + "-wal")).isNotEmptyFile();

        Local.run(database, "PRAGMA quick_check");
        assertThat(Path.of(database + "-wal")).doesNotExist();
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
                .hasSize(2);
        assertThat(out.toString()).contains("journal_mode", "Capture will not work");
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
