package io.rowtail.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.RowtailException;
import io.rowtail.capture.engine.LiveRows;
import io.rowtail.diff.Change;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import io.rowtail.schema.Table;
import io.rowtail.testing.Application;
import io.rowtail.testing.Local;
import io.rowtail.testing.Writer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DatabasesTest extends CaptureFixture {
    @Test
    void aMissingFileIsNotCreated() {
        assertRefused(database, "does not exist");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void whatIsNotADatabaseIsRefused() throws IOException {
        assertRefused(folder, "is a directory");
        assertRefused(Files.writeString(database, "x".repeat(4096)), "is not a SQLite database, or is encrypted");
        byte[] whole = Files.readAllBytes(Local.run(folder.resolve("whole.db"), "PRAGMA journal_mode = WAL;" + TABLE));
        assertRefused(Files.write(database, Arrays.copyOf(whole, 4096)), "corrupt at page 2");
    }

    @Test
    void theJournalModeIsNotSwitched() {
        sql(TABLE);
        assertThat(Databases.checkCapturable(database).wal()).isFalse();
        follow(stored()).close();
        assertThat(app.query(database, "PRAGMA journal_mode")).containsExactly("delete");
    }

    @Test
    void anExclusiveLockIsNamedWhereItIsInTheWay() {
        sql("PRAGMA journal_mode = MEMORY;" + TABLE + "PRAGMA cache_size = 5; BEGIN EXCLUSIVE");
        assertThat(Databases.checkCapturable(database).tables()).hasSize(1);
        assertThatThrownBy(() -> Databases.diff(database, database, table -> true, change -> {}))
                .hasMessageContaining("locked exclusively");
    }

    @Test
    void aHalfWrittenFileInRollbackModeIsReadAsItWasBefore() {
        try (Application doomed = new Application()) {
            doomed.execute(database, TABLE + "PRAGMA cache_size = 5; BEGIN; UPDATE t SET v = zeroblob(1e6)");
        }
        List<Value> values = LiveRows.read(database, rows -> {
            List<Value> read = new ArrayList<>();
            rows.forEach("t", row -> read.add(row.get("v")));
            return read;
        });
        assertThat(values).containsExactly(new Value.Text("a"), new Value.Text("b"));
        assertThat(side("-journal")).isNotEmptyFile();
    }

    @Test
    void diffReadsALogWithOrWithoutItsWalIndexAndCreatesNothing() throws IOException {
        app.create(database, TABLE);
        Path copy = Files.copy(database, folder.resolve("copy ?#%.db"));
        Files.copy(side("-wal"), Path.of(copy + "-wal"));
        sql("DELETE FROM t WHERE id = 1; BEGIN; DELETE FROM t");
        List<Change> changes = new ArrayList<>();
        Databases.diff(copy, database, table -> true, changes::add);
        assertThat(changes).singleElement().asString().contains("Text[value=a]");
        assertThat(Path.of(copy + "-shm")).doesNotExist();
        try (Follower follower = new Follower(copy, withSnapshot())) {
            assertThat(follower.describe()).isEqualTo("SNAPSHOT t >1,a; t >2,b");
        }
    }

    @Test
    void diffReadsTheLogOfAnExclusiveConnection() {
        app.create(database, "PRAGMA locking_mode = EXCLUSIVE;" + TABLE);
        List<Change> changes = new ArrayList<>();
        Databases.diff(Local.run(folder.resolve("old.db"), TABLE + "DELETE FROM t"), database, t -> true, changes::add);
        assertThat(changes).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"WAL", "DELETE"})
    void aLongDiffHindersNoCommitAndEndsRatherThanMixTwoVersions(String mode) {
        sql("PRAGMA journal_mode = %s; CREATE TABLE n AS SELECT i FROM %s".formatted(mode, Local.series(20_000)));
        app.disconnect(database);
        Path empty = Local.run(folder.resolve("empty.db"), "CREATE TABLE n AS SELECT 1 AS i WHERE false");
        List<Value> seen = new ArrayList<>();
        assertThatThrownBy(() -> Databases.diff(empty, database, table -> true, change -> {
                    if (seen.isEmpty()) {
                        sql("PRAGMA busy_timeout = 0; UPDATE n SET i = 0");
                        app.disconnect(database);
                        assertThat(side("-wal")).doesNotExist();
                    }
                    seen.add(((RowChange) change).row().get("i"));
                }))
                .hasMessageContaining("changed in the middle");
        assertThat(seen).isNotEmpty().doesNotContain(new Value.Int(0));
    }

    @ParameterizedTest
    @CsvSource({"WAL, FLAT_OUT, 15000", "WAL, VISITING, 100", "DELETE, VISITING, 100"})
    void aBusyDatabaseIsSeenAtOneMoment(String mode, Writer.Mode manner, int commits) {
        Local.run(database, "PRAGMA journal_mode = " + mode + ";" + Writer.LOG);
        Path empty = Local.run(folder.resolve("empty.db"), Writer.LOG);
        try (Writer writer = new Writer(database, manner, commits).awaitFirstCommit()) {
            do {
                List<Long> ids = new ArrayList<>();
                Databases.diff(empty, database, table -> true, change -> {
                    ids.add(((RowChange) change).row().rowid().getAsLong());
                });
                assertThat(Follower.last(ids)).isEqualTo(ids.size());
                assertThat(Databases.checkCapturable(database).tables())
                        .extracting(Table::name)
                        .containsExactly("log");
            } while (writer.isRunning());
            writer.awaitSuccess();
        }
    }

    @Test
    void aConnectorsNameStaysOnePathElement() throws IOException {
        sql(TABLE);
        Path stores = folder.toRealPath().resolve(".app.db-rowtail");
        assertThat(Databases.defaultStore(database, "orders")).isEqualTo(stores.resolve("orders"));
        assertThat(Databases.defaultStore(database, "../x")).isEqualTo(stores.resolve("_u002e._u002fx"));
        for (String name : List.of("", ".", "注文".repeat(50))) {
            Path directory = Files.createDirectories(Databases.defaultStore(database, name));
            assertThat(directory).hasParent(stores);
        }
    }

    private void assertRefused(Path path, String reason) {
        assertThatThrownBy(() -> Capture.open(path, stored()))
                .isInstanceOf(RowtailException.class)
                .hasMessageContaining(reason);
        assertThatThrownBy(() -> Databases.checkCapturable(path)).hasMessageContaining(reason);
        assertThat(store).doesNotExist();
    }
}
