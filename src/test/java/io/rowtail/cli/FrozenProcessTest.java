package io.rowtail.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rowtail.testing.Application;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Things happen to the files while Rowtail cannot look. The database is too large to be compared whole each time. */
class FrozenProcessTest {
    /** After this long, a file system stamps a write with a later time. */
    private static final long CLOCK_TICK_MILLIS = 50;

    private static final Path SHELL = Path.of("/usr/bin/sqlite3");

    @AutoClose
    private static final Application APP = new Application();

    @TempDir
    Path folder;

    private Path database;
    private Path backup;

    @BeforeEach
    void create() throws IOException {
        database = Local.run(
                folder.resolve("app.db"),
                "PRAGMA journal_mode = WAL; CREATE TABLE a AS SELECT 0 AS n; CREATE TABLE b AS SELECT 0 AS n;"
                        + "CREATE TABLE ballast AS SELECT zeroblob(1 << 20) FROM " + Local.series(6));
        backup = Files.copy(database, folder.resolve("backup.db"));
    }

    @Test
    void aRestoreStraightAfterACheckpointIsNoticed() throws IOException {
        try (Rowtail rowtail = watch()) {
            APP.execute(database, "UPDATE a SET n = 1");
            rowtail.lines(1);
            rowtail.freeze();
            APP.execute(database, "PRAGMA wal_checkpoint(FULL)");
            Files.write(database, Files.readAllBytes(backup));
            APP.execute(database, "UPDATE b SET n = 1");
            rowtail.signal("CONT");
            assertThat(changes(rowtail, 3)).containsExactly("a 0 → 1", "(catch-up) a 1 → 0", "(catch-up) b 0 → 1");
        } finally {
            APP.disconnect(database);
        }
    }

    @Test
    void aChangedCopyThatIsPutBackBeforeAConnectionIsNoticed() throws IOException {
        Local.run(backup, "UPDATE a SET n = 1");
        try (Rowtail rowtail = watch()) {
            rowtail.freeze();
            Files.write(database, Files.readAllBytes(backup));
            Local.run(database, "UPDATE b SET n = 1");
            rowtail.signal("CONT");
            assertThat(changes(rowtail, 2)).containsExactly("(catch-up) a 0 → 1", "(catch-up) b 0 → 1");
        }
    }

    @Test
    void oneConnectionsCommitsArriveSinglyFromItsRemovedLog() {
        try (Rowtail rowtail = watchWithAnEmptyLog()) {
            rowtail.freeze();
            Local.run(database, "UPDATE a SET n = 1; UPDATE a SET n = 2");
            assertThat(Path.of(database + "-wal")).doesNotExist();
            rowtail.signal("CONT");
            assertThat(changes(rowtail, 2)).containsExactly("a 0 → 1", "a 1 → 2");
            assertThat(rowtail.err()).hasLineCount(1);
        }
    }

    @Test
    void aLogThatCameAndWentIsCaughtUp() {
        try (Rowtail rowtail = watch()) {
            rowtail.freeze();
            Local.run(database, "UPDATE a SET n = 1");
            Local.run(database, "UPDATE b SET n = 1");
            rowtail.signal("CONT");
            assertThat(changes(rowtail, 2)).containsExactly("(catch-up) a 0 → 1", "(catch-up) b 0 → 1");
            await().until(() -> rowtail.err().contains("a log came and went"));
        }
    }

    /** Each of these connections counts from 0 in the same wal-index, and the first leaves no trace in the side files. */
    @Test
    void aSessionOfAPersistentLogThatWasEmptiedUnseenIsCaughtUp() throws IOException, InterruptedException {
        assumeTrue(Files.isExecutable(SHELL), "Keeping a log needs the sqlite3 program.");
        runKeepingTheLog("SELECT * FROM a");
        try (Rowtail rowtail = watch()) {
            rowtail.freeze();
            runKeepingTheLog("UPDATE a SET n = 1");
            APP.execute(database, "UPDATE b SET n = 1; PRAGMA wal_checkpoint(PASSIVE)");
            rowtail.signal("CONT");
            assertThat(changes(rowtail, 2)).containsExactly("(catch-up) a 0 → 1", "(catch-up) b 0 → 1");
        } finally {
            APP.disconnect(database);
        }
    }

    private void runKeepingTheLog(String sql) throws IOException, InterruptedException {
        List<String> command = List.of(
                SHELL.toString(), database.toString(), ".filectrl persist_wal 1", "PRAGMA journal_size_limit = 0", sql);
        assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
        assertThat(Path.of(database + "-wal")).isEmptyFile();
    }

    @Test
    void aSpillWithoutAJournalIsNotTakenForTheCommitBeforeIt() {
        Local.run(database, "PRAGMA journal_mode = DELETE");
        try (Rowtail rowtail = watch()) {
            rowtail.freeze();
            APP.execute(database, "UPDATE a SET n = 1");
            long committed = database.toFile().lastModified();
            await().until(() -> System.currentTimeMillis() > committed + CLOCK_TICK_MILLIS);
            APP.execute(
                    database,
                    "PRAGMA journal_mode = MEMORY; PRAGMA cache_size = 5; BEGIN; UPDATE a SET n = -1;"
                            + " INSERT INTO ballast VALUES (randomblob(100000))");
            rowtail.signal("CONT");
            await().until(() -> rowtail.err().contains("locked it exclusively")
                    || !rowtail.lines().isEmpty());
            APP.execute(database, "ROLLBACK");
            assertThat(changes(rowtail, 1)).containsExactly("(catch-up) a 0 → 1");
        } finally {
            APP.disconnect(database);
        }
    }

    @Test
    void aCopyWithAsManyCommitsIsNoticed() throws IOException {
        Local.run(database, "PRAGMA journal_mode = DELETE");
        Local.run(Files.copy(database, backup, StandardCopyOption.REPLACE_EXISTING), "UPDATE b SET n = 1");
        try (Rowtail rowtail = watch()) {
            rowtail.freeze();
            long committed = Local.run(database, "UPDATE a SET n = 1").toFile().lastModified();
            await().until(() -> System.currentTimeMillis() > committed + CLOCK_TICK_MILLIS);
            Files.write(database, Files.readAllBytes(backup));
            rowtail.signal("CONT");
            assertThat(changes(rowtail, 1)).singleElement().asString().endsWith("b 0 → 1");
        }
    }

    private Rowtail watch() {
        return new Rowtail(folder, "watch", database, "--table", "a", "--table", "b").following(1);
    }

    /** Once a connection has come and gone, Rowtail has the next log open in advance. */
    private Rowtail watchWithAnEmptyLog() {
        Rowtail rowtail = watch();
        APP.execute(database, "SELECT * FROM a");
        rowtail.awaitOpen(Path.of(database + "-wal"));
        APP.disconnect(database);
        await().until(() -> Files.exists(Path.of(database + "-wal")));
        return rowtail;
    }

    private static List<String> changes(Rowtail rowtail, int count) {
        return rowtail.lines(count).stream()
                .map(line -> line.replaceAll("tx \\d+|UPDATE rowid=1 +n:", "")
                        .strip()
                        .replaceAll(" +", " "))
                .toList();
    }
}
