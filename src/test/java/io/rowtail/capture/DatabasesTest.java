package io.rowtail.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.RowtailException;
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
        app.create(database, "PRAGMA locking_mode = EXCLUSIVE;" + TABLE);
        assertThat(Databases.checkCapturable(database).tables()).hasSize(1);
        assertThatThrownBy(() -> Databases.diff(database, database, table -> true, change -> {}))
                .hasMessageContaining("locked exclusively");
    }

    @Test
    void aHalfWrittenFileInRollbackModeIsReadAsItWasBefore() {
        try (Application doomed = new Application()) {
            doomed.execute(database, TABLE + "PRAGMA cache_size = 5; BEGIN; UPDATE t SET v = zeroblob(1e6)");
        }
        assertThat(Databases.sample(database, "t", 5))
                .extracting(row -> row.get("v"))
                .containsExactly(new Value.Text("a"), new Value.Text("b"));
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
    void aBusyDatabaseIsSeenAtOneMoment() {
        app.create(database, Writer.LOG);
        Path empty = Local.run(folder.resolve("empty.db"), Writer.LOG);
        try (Writer writer = new Writer(database, Writer.Mode.FLAT_OUT, 15_000).awaitFirstCommit()) {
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
    void aSampleIsSpreadOverTheTable() {
        sql("CREATE TABLE t AS SELECT i FROM " + Local.series(10_000));
        assertThat(Databases.sample(database, "t", 50))
                .hasSize(50)
                .anyMatch(row -> row.rowid().getAsLong() > 9000);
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
