package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.rig.Connector;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Topics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a worker's REST API says about bad input. */
class ValidationIT {
    @TempDir
    Path directory;

    private Connector connector;
    private AppDatabase database;

    @BeforeEach
    void createDatabase() throws IOException, SQLException {
        connector = Rig.shared().worker().connector("checked");
        database = AppDatabase.create(
                directory.resolve("app.db"),
                "CREATE TABLE users (id INTEGER PRIMARY KEY); INSERT INTO users VALUES (1)");
    }

    @AfterEach
    void closeDatabase() throws SQLException {
        database.close();
    }

    @Test
    void toleratesSpacesAndLetterCase() throws IOException {
        assertThat(errors(database.path(), "snapshot.mode", " No_Data ", "table.include.list", " USERS , main.users"))
                .isEmpty();
    }

    @Test
    void refusesAMissingFileWithoutCreatingIt() throws IOException {
        Path missing = directory.resolve("missing.db");
        assertThatThrownBy(() -> connector.create(Rig.settings(missing, "checked")))
                .isInstanceOf(Connector.RefusedException.class)
                .hasMessageContainingAll("400", missing.toString(), "does not exist");
        assertThat(missing).doesNotExist();
    }

    @Test
    void namesWhatIsNotADatabase() throws IOException {
        assertThat(pathError(directory)).contains("is a directory");
        Path text = Files.writeString(directory.resolve("notes.txt"), "plain text\n".repeat(100));
        assertThat(pathError(text)).contains("not a SQLite database", "encrypted");
    }

    @Test
    void acceptsARollbackJournalAndLeavesItAlone() throws IOException, SQLException {
        database.execute("PRAGMA journal_mode = DELETE");
        byte[] before = Files.readAllBytes(database.path());
        assertThat(errors(database.path())).isEmpty();
        assertThat(database.path()).hasBinaryContent(before);
    }

    @Test
    void acceptsAnExclusiveLockWhichTheTaskWaitsFor() throws IOException, SQLException {
        database.execute("PRAGMA locking_mode = EXCLUSIVE; INSERT INTO users VALUES (2)");
        assertThat(errors(database.path())).isEmpty();
    }

    @Test
    void namesAnUnknownTable() throws IOException {
        assertThat(errors(database.path(), "table.include.list", "users,usres"))
                .containsOnlyKeys("table.include.list")
                .extractingByKey("table.include.list")
                .asString()
                .contains("usres");
    }

    @Test
    void reportsEveryMistakeAgainstItsKey() throws IOException {
        Map<String, String> errors = errors(
                directory.resolve("missing.db"),
                "topic.prefix",
                "not a topic",
                "snapshot.mode",
                "sometimes",
                "column.exclude.list",
                "users.(",
                "max.batch.size",
                "many");
        assertThat(errors)
                .containsOnlyKeys(
                        "database.path", "topic.prefix", "snapshot.mode", "column.exclude.list", "max.batch.size");
    }

    @Test
    void validatingDuringCaptureKeepsTheLocks() throws IOException, SQLException {
        try (Connector running = connector.create(Rig.settings(database.path(), "checked", "wal.keep.open", "true"));
                Topics users = Rig.shared().broker().topics("checked\\.users")) {
            assertThat(users.take().op()).isEqualTo("r");
            assertThat(running.validate(Rig.settings(database.path(), "checked")))
                    .isEmpty();

            database.execute("INSERT INTO users VALUES (2)");
            database.close();

            // The last connection to close deletes the WAL, unless the worker still holds its lock.
            assertThat(directory.resolve("app.db-wal")).isNotEmptyFile();
            assertThat(users.take().summary()).isEqualTo("c {id:2} null {id:2}");
        }
    }

    private String pathError(Path path) throws IOException {
        Map<String, String> errors = errors(path);
        assertThat(errors).containsOnlyKeys("database.path");
        return errors.get("database.path");
    }

    private Map<String, String> errors(Path path, String... settings) throws IOException {
        return connector.validate(Rig.settings(path, "checked", settings));
    }
}
