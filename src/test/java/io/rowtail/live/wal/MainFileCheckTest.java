package io.rowtail.live.wal;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.format.WalPosition;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.DirectoryWatch;
import io.rowtail.live.files.GapException;
import io.rowtail.live.files.SideFileQueue;
import io.rowtail.live.files.WalFile;
import io.rowtail.testing.Application;
import io.rowtail.testing.FakeScheduler;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On a database of 6 MB that stays open, with one commit copied and the clock standing still. */
class MainFileCheckTest {
    private static final int PAGE_SIZE = 4096;
    private static final int BALLAST_PAGE = 1400;

    @AutoClose
    private static final Application APP = new Application();

    private final byte[] buffer = new byte[WalFile.BUFFER_BYTES];
    private final ExpectedPages expected = new ExpectedPages(PAGE_SIZE);

    @TempDir
    Path folder;

    private Path database;
    private byte[] older;
    private DatabaseFiles files;
    private LogSequence logs;
    private MainFileCheck check;

    @BeforeEach
    void start() throws IOException {
        database = Local.run(
                folder.resolve("app.db"),
                "PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 0 AS n; CREATE TABLE ballast AS SELECT zeroblob(6e6)");
        Files.setLastModifiedTime(database, FileTime.fromMillis(1000));
        older = Files.readAllBytes(database);
        APP.execute(database, "UPDATE t SET n = 1");
        files = new DatabaseFiles(database);
        logs = new LogSequence(
                files, new DirectoryWatch(new FakeScheduler()), new SideFileQueue.Observer(() -> {}, failure -> {}));
        logs.start();
        check = new MainFileCheck(files, logs, expected, PAGE_SIZE);
        CommittedLog log = logs.current().committed();
        check.start(log, 0, buffer);
        expected.scanned(1, older.length / PAGE_SIZE, older);
        expected.complete();
        logs.current()
                .wal()
                .read(log.log(), log.index(), new WalPosition(log.log().salts(), 0, 0), buffer)
                .forEach(expected::copied);
    }

    @AfterEach
    void stop() throws IOException {
        logs.close();
        files.close();
        APP.disconnect(database);
    }

    @Test
    void anUnchangedFileAndACheckpointAreProvenInOneStep() throws IOException {
        assertThat(stepsToProve()).isOne();
        assertThat(check.wasUntouchedUntil(7)).isTrue();
        checkpoint();
        assertThat(check.wasUntouchedUntil(7)).isFalse();
        assertThat(stepsToProve()).isOne();
    }

    @Test
    void aGlanceBeforeTheCheckpointProvesThatItsLogWasTheNext() throws IOException {
        check.glance(0, 7);
        checkpoint();
        check.glance(0, 8);
        assertThat(check.wasUntouchedUntil(7)).isTrue();
        assertThat(check.wasUntouchedUntil(8)).isFalse();
    }

    @Test
    void anOlderVersionStraightAfterACheckpointIsAGap() throws IOException {
        checkpoint();
        Files.write(database, older);
        assertOverwritten();
    }

    @Test
    void aChangeThatNoCheckpointExplainsHasEveryPageCompared() throws IOException {
        Files.setLastModifiedTime(database, FileTime.fromMillis(2000));
        assertThat(stepsToProve()).isEqualTo(2);
        changeBallast();
        assertOverwritten();
    }

    @Test
    void afterALongAbsenceACheckpointExplainsNothing() throws IOException {
        checkpoint();
        changeBallast();
        check.wentUnwatched(1_000_000_000);
        assertOverwritten();
    }

    @Test
    void aFileThatHasBeenReplacedIsAGap() throws IOException {
        Files.move(Files.write(folder.resolve("other.db"), older), database, REPLACE_EXISTING);
        assertOverwritten();
    }

    private void checkpoint() {
        assertThat(APP.query(database, "PRAGMA wal_checkpoint(FULL)")).containsExactly("0|1|1");
    }

    private void changeBallast() throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(database.toFile(), "rw")) {
            file.seek(BALLAST_PAGE * (long) PAGE_SIZE + 100);
            file.write(1);
        }
    }

    private int stepsToProve() throws IOException {
        int steps = 1;
        check.recheck();
        while (!check.proves(logs.current().committed(), 0, buffer)) {
            steps++;
        }
        return steps;
    }

    private void assertOverwritten() {
        assertThatThrownBy(this::stepsToProve)
                .isInstanceOfSatisfying(
                        GapException.class, gap -> assertThat(gap.kind()).isEqualTo(GapException.Kind.OVERWRITTEN));
    }
}
