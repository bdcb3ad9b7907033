package io.rowtail.capture;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rowtail.live.GatedSink;
import io.rowtail.testing.Application;
import io.rowtail.testing.Contents;
import io.rowtail.testing.Local;
import io.rowtail.testing.Writer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The log comes and goes with the application's connections, or is of no use for a while. */
class SideFilesTest extends CaptureFixture {
    @BeforeEach
    void create() {
        app.create(database, TABLE + Writer.LOG);
        app.disconnect(database);
    }

    @Test
    void eachConnectionsCommitsArriveSinglyAndItsCloseLeavesTheMainFileWhole() {
        try (Follower follower = follow(stored())) {
            openAndClose();
            for (int id = 3; id < 40; id++) {
                awaitEmptyLog();
                sql("INSERT INTO t VALUES (%1$d, 'new'); DELETE FROM t WHERE id = %1$d".formatted(id));
                app.disconnect(database);
                assertThat(side("-wal").toFile().length()).isZero();
                assertThat(follower.describe()).as("%s", follower.warnings).isEqualTo("COMMIT t >%d,new".formatted(id));
                assertThat(follower.describe()).as("%s", follower.warnings).isEqualTo("COMMIT t %d,new>".formatted(id));
            }
            assertThat(follower.warnings).isEmpty();
        }
    }

    @Test
    void theEmptyLogHasTheDatabasesOwnerAndMode() throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "Giving a file away needs root.");
        String ownership = "unix:uid,gid,mode";
        Files.setAttribute(database, "unix:uid", 2001);
        Files.setAttribute(database, "unix:gid", 2003);
        Files.setPosixFilePermissions(database, PosixFilePermissions.fromString("rw-r-----"));
        try (Follower unused = follow(stored())) {
            openAndClose();
            awaitEmptyLog();
            assertThat(Files.readAttributes(side("-wal"), ownership))
                    .isEqualTo(Files.readAttributes(database, ownership));

            Files.setAttribute(database, "unix:uid", 2004);
            Follower.waitFor(() -> Files.getAttribute(side("-wal"), "unix:uid").equals(2004));
        }
    }

    @Test
    void noEmptyLogIsMadeWhereOthersThanTheOwnerMayWrite() throws IOException {
        Files.setPosixFilePermissions(database, PosixFilePermissions.fromString("rw-rw-r--"));
        try (Follower follower = follow(stored())) {
            visitWithoutAnEmptyLog(follower);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {".lock", "-tshm"})
    void noEmptyLogIsMadeOnceAnotherKindOfLockHasBeenSeen(String suffix) throws IOException {
        try (Follower follower = follow(stored())) {
            Files.delete(Files.createDirectory(side(suffix)));
            visitWithoutAnEmptyLog(follower);
        }
    }

    private void visitWithoutAnEmptyLog(Follower follower) {
        openAndClose();
        sql("DELETE FROM t WHERE id = 1");
        assertThat(side("-wal").toFile().lastModified()).isPositive();
        app.disconnect(database);
        assertThat(follower.describe()).endsWith(" t 1,a>");
        Local.run(database, "DELETE FROM t");
        assertThat(follower.describe()).endsWith(" t 2,b>");
        assertThat(side("-wal")).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource({"unix-dotfile, false", "unix-dotfile, true", "unix-none, false", "unix-none, true"})
    void theLogOfAnApplicationWithoutPosixLocksIsLeftAlone(String vfs, boolean keepOpen) throws IOException {
        Path uri = Path.of("file:" + database + "?vfs=" + vfs);
        Path copy = Files.copy(database, folder.resolve("copy.db"));
        try (Application doomed = new Application()) {
            try (Follower unused = follow(stored().keepOpen(keepOpen))) {
                doomed.execute(uri, "PRAGMA locking_mode = EXCLUSIVE; SELECT * FROM t");
            }
            doomed.execute(uri, "INSERT INTO log(v) VALUES (1)");
            try (Follower follower = follow(stored().keepOpen(keepOpen))) {
                doomed.execute(uri, "INSERT INTO log(v) VALUES (2)");
                follower.take(2);
            }
            Databases.diff(copy, database, table -> true, change -> {});
            doomed.execute(uri, "INSERT INTO log(v) VALUES (3)");
        }
        assertThat(app.query(database, "SELECT v FROM log")).containsExactly("1", "2", "3");
    }

    @Test
    void anEmptyLogThatAConnectionWithoutLocksHasOpenedStays() {
        Path uri = Path.of("file:" + database + "?vfs=unix-none");
        try (Application doomed = new Application()) {
            try (Follower unused = follow(stored())) {
                openAndClose();
                awaitEmptyLog();
                doomed.execute(uri, "PRAGMA locking_mode = EXCLUSIVE; SELECT * FROM t");
            }
            doomed.execute(uri, "INSERT INTO log(v) VALUES (1)");
        }
        assertThat(app.query(database, "SELECT v FROM log")).containsExactly("1");
    }

    @ParameterizedTest
    @CsvSource({"WAL, DELETE, -wal", "DELETE, WAL, -journal"})
    void anEmptyFileThatTheJournalModeNoLongerUsesGoes(String from, String to, String suffix) {
        Local.run(database, "PRAGMA journal_mode = " + from);
        try (Follower follower = follow(stored())) {
            openAndClose();
            Follower.waitFor(() -> Files.exists(side(suffix)));
            sql("PRAGMA journal_mode = " + to + "; DELETE FROM t WHERE id = 1");
            assertThat(follower.describe()).endsWith(" t 1,a>");
            Follower.waitFor(() -> !Files.exists(side(suffix)));
        }
    }

    @ParameterizedTest
    @CsvSource({"WAL, -wal", "DELETE, -journal"})
    void anEmptyFileThatGetsASecondNameIsNotWritten(String mode, String suffix) throws IOException {
        Local.run(database, "PRAGMA journal_mode = " + mode);
        try (Follower follower = follow(stored())) {
            openAndClose();
            Follower.waitFor(() -> Files.exists(side(suffix)));
            Path linked = Files.createLink(
                    Files.createDirectory(folder.resolve("copy")).resolve("side"), side(suffix));
            Follower.waitFor(() -> Files.getAttribute(linked, "unix:nlink").equals(1));

            Local.run(database, "DELETE FROM t WHERE id = 1");

            assertThat(follower.describe()).endsWith(" t 1,a>");
            assertThat(linked).isEmptyFile();
        }
    }

    @Test
    void logsThatComeAndGoWhileTheCopierIsBusyStillArriveSingly() throws IOException {
        Path other = app.create(folder.resolve("other.db"), TABLE);
        app.query(other, "PRAGMA wal_checkpoint(TRUNCATE)");
        try (Follower follower = follow(stored())) {
            openAndClose();
            try (GatedSink obstacle = new GatedSink(other)) {
                app.execute(other, "DELETE FROM t");
                Follower.waitFor(obstacle::isStuck);
                for (int visit = 0; visit < 20; visit++) {
                    awaitEmptyLog();
                    Local.run(database, "UPDATE t SET v = %d WHERE id = 1".formatted(visit));
                }
            }
            for (int visit = 0; visit < 20; visit++) {
                assertThat(follower.describe()).startsWith("COMMIT").endsWith(">1," + visit);
            }
        } finally {
            app.disconnect(other);
        }
    }

    @Test
    void theEmptyLogGoesWithItsDatabase() throws IOException {
        try (Follower follower = follow(stored())) {
            openAndClose();
            awaitEmptyLog();
            Files.delete(database);
            follower.in(Status.State.WAITING);
            assertThat(side("-wal")).doesNotExist();
        }
    }

    @Test
    void aFlatOutConnectionPerWriteIsExactAndEndsWithTheMainFileWhole() {
        Contents mirror = new Contents();
        try (Follower follower = follow(withSnapshot());
                Writer writer = new Writer(database, Writer.Mode.RECONNECTING, 500)) {
            writer.awaitSuccess();
            assertThat(side("-wal").toFile().length()).isZero();
            follower.take(2 + 500).forEach(event -> mirror.apply(Follower.change(event)));
        }
        mirror.assertMirrors(Contents.select(database));
    }

    @Test
    void keptOpenItMergesNoCommitAndOnlyLetsGoAtTheEnd() throws IOException {
        Follower follower = follow(stored().keepOpen(true));
        byte[] main;
        try (follower;
                Writer writer = new Writer(database, Writer.Mode.RECONNECTING, 1500)) {
            writer.awaitSuccess();
            assertThat(follower.take(1500))
                    .allMatch(event -> event.transaction().kind() == Transaction.Kind.COMMIT);
            assertThat(Files.size(side("-wal"))).isBetween(1L, 64L << 20);
            main = Files.readAllBytes(database);
        }
        assertThat(database).hasBinaryContent(main);
        assertThat(side("-wal")).isNotEmptyFile();
        assertThat(follower.warnings).singleElement().asString().contains("only in " + side("-wal"));
        assertThat(app.query(database, "SELECT count(*) FROM log")).containsExactly("1500");
    }

    @Test
    void aHoldEndsWithoutDisturbingAConnectionThatIsStillOpen() {
        Follower follower = follow(stored().keepOpen(true));
        try (follower) {
            sql("DELETE FROM t WHERE id = 1");
            follower.transaction();
        }
        assertThat(follower.warnings).isEmpty();
        assertThat(side("-wal")).isNotEmptyFile();
        sql("PRAGMA busy_timeout = 0; DELETE FROM t");
    }

    @Test
    void startingAndStoppingNeverMakeAnApplicationWithoutABusyTimeoutFail() {
        try (Writer writer = new Writer(database, Writer.Mode.VISITING, 150).awaitFirstCommit()) {
            while (writer.isRunning()) {
                Databases.checkCapturable(database);
                follow(stored()).close();
            }
            writer.awaitSuccess();
        }
    }

    @ParameterizedTest
    @NullSource
    @ValueSource(strings = {"", "PRAGMA wal_checkpoint(TRUNCATE)"})
    void anExclusiveConnectionIsWaitedFor(String beforeACrash) {
        try (Follower follower = follow(stored())) {
            if (beforeACrash != null) {
                leaveALogBehind(beforeACrash);
            } else {
                openAndClose();
                awaitEmptyLog();
            }
            sql("PRAGMA locking_mode = EXCLUSIVE; DELETE FROM t WHERE id = 1");
            assertThat(follower.in(Status.State.WAITING).capture.status().problem())
                    .contains("locking_mode=EXCLUSIVE");
            assertThat(follower.warnings).last().asString().contains("Waiting for " + database);

            app.disconnect(database);
            assertThat(follower.describe()).endsWith(" t 1,a>");
            follower.following();
        }
    }

    @Test
    void aLogThatIsRemovedAfterACrashTakesItsCommitsWithIt() throws IOException {
        try (Follower follower = follow(stored())) {
            try (Application doomed = new Application()) {
                doomed.execute(database, "DELETE FROM t WHERE id = 1");
                assertThat(follower.describe()).isEqualTo("COMMIT t 1,a>");
            }
            Files.delete(side("-wal"));
            assertThat(follower.describe()).isEqualTo("CATCH_UP t >1,a");
            sql("DELETE FROM t WHERE id = 2");
            assertThat(follower.describe()).endsWith(" t 2,b>");
        }
    }

    @Test
    void anEmptyLogThatAnotherDatabaseWritesIsNotTakenForThisOnes() throws IOException {
        Path other = Local.run(
                folder.resolve("other.db"),
                "PRAGMA journal_mode = WAL; CREATE TABLE u(a); CREATE TABLE t(id INTEGER PRIMARY KEY, v)");
        try (Follower follower = follow(stored())) {
            openAndClose();
            awaitEmptyLog();
            Files.move(other, database, REPLACE_EXISTING);
            sql("INSERT INTO u VALUES ('x')");
            List<Event> events =
                    follower.until(event -> event.change().table().name().equals("u"));
            assertThat(Follower.describe(events)).isEqualTo("CATCH_UP t 1,a>; t 2,b>; u >x");
        }
    }

    /** With a commit that has no event. */
    private void leaveALogBehind(String ending) {
        try (Application doomed = new Application()) {
            doomed.execute(database, "PRAGMA user_version = 1;" + ending);
            awaitLogOpened();
        }
    }
}
