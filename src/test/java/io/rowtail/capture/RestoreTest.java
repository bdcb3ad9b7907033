package io.rowtail.capture;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.testing.Application;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The file changes under the stream, which must converge on what it then holds. */
class RestoreTest extends CaptureFixture {
    private static final String RESTORED = "t 2,b>; t 1,a>1,old";

    private Path backup;

    @BeforeEach
    void create() {
        app.create(database, TABLE);
        backup = Local.run(
                folder.resolve("backup.db"),
                "PRAGMA journal_mode = WAL;" + TABLE + "DELETE FROM t WHERE id = 2; UPDATE t SET v = 'old'");
    }

    @Test
    void aRestoreThroughSqliteIsAnOrdinaryCommit() {
        try (Follower follower = follow(stored())) {
            sql("restore from " + backup);
            assertThat(follower.describe()).isEqualTo("COMMIT " + RESTORED);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"PASSIVE", "FULL", "TRUNCATE"})
    void aFileThatIsOverwrittenStraightAfterACheckpointIsNoticed(String mode) throws IOException {
        byte[] bytes = Files.readAllBytes(backup);
        try (Follower follower = follow(stored())) {
            sql("PRAGMA busy_timeout = 10000; PRAGMA wal_checkpoint(" + mode + ")");
            app.disconnect(database);
            Files.write(database, bytes);
            assertConverges(follower);
        }
    }

    @Test
    void aFileThatIsOnlyTouchedNeedsNoCatchUp() throws IOException {
        try (Follower follower = follow(stored())) {
            sql("DELETE FROM t WHERE id = 1");
            follower.transaction();
            Files.setLastModifiedTime(database, FileTime.fromMillis(0));
            sql("DELETE FROM t");
            assertThat(follower.describe()).isEqualTo("COMMIT t 2,b>");
        }
    }

    @ParameterizedTest
    @CsvSource({"WAL, truncated", "WAL, preallocated", "WAL, in place", "WAL, out of order", "DELETE, out of order"})
    void aSlowRestoreIsWaitedFor(String mode, String manner) throws IOException {
        sql("PRAGMA journal_mode = " + mode);
        Local.run(backup, "PRAGMA journal_mode = " + mode);
        String ballast = "CREATE TABLE ballast AS SELECT randomblob(%d) FROM " + Local.series(50);
        sql(ballast.formatted(9000));
        app.disconnect(database);
        byte[] bytes = Files.readAllBytes(Local.run(backup, ballast.formatted(3000)));
        int half = 20 * 4096;
        try (Follower follower = follow(stored().tables(table -> table.name().equals("t")));
                RandomAccessFile file = new RandomAccessFile(database.toFile(), "rw")) {
            file.setLength(manner.equals("in place") ? file.length() : 0);
            file.setLength(manner.equals("truncated") ? 0 : bytes.length);
            if (manner.equals("out of order")) {
                file.seek(2L * half);
                file.write(bytes, 2 * half, bytes.length - 2 * half);
                file.seek(0);
            }
            file.write(bytes, 0, half);
            Follower.waitFor(
                    () -> String.valueOf(follower.capture.status().problem()).contains("is being copied over it"));
            file.write(bytes, half, bytes.length - half);
            assertConverges(follower);
            assertThat(follower.warnings).noneMatch(warning -> warning.contains("corrupt"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {",-wal,-shm", ",-shm,-wal", "-shm,-wal,"})
    void allThreeFilesCanBeCopiedBack(String order) throws IOException, InterruptedException {
        app.disconnect(database);
        try (Application doomed = new Application()) {
            doomed.execute(backup, "UPDATE t SET v = 'older'; PRAGMA wal_checkpoint(TRUNCATE); UPDATE t SET v = 'old'");
            doomed.execute(database, "PRAGMA user_version = 1");
        }
        try (Follower follower = follow(stored())) {
            String script = "for side in %s; do cp \"$0$side\" \"$1$side\"; done"
                    .formatted("'" + order.replace(",", "' '") + "'");
            assertThat(new ProcessBuilder("sh", "-c", script, backup.toString(), database.toString())
                            .start()
                            .waitFor())
                    .isZero();
            assertConverges(follower);
        }
    }

    @Test
    void aFileThatIsRemovedIsWaitedForAndYieldsNoDeletes() throws IOException {
        try (Follower follower = follow(stored())) {
            app.disconnect(database);
            for (String suffix : new String[] {"", "-wal", "-shm"}) {
                Files.deleteIfExists(side(suffix));
            }
            assertThat(follower.in(Status.State.WAITING).capture.status().problem())
                    .contains("does not exist");
            assertThat(database).doesNotExist();
            Files.move(backup, database);
            assertConverges(follower);
        }
    }

    @Test
    void aFileThatWasReplacedInDowntimeIsNoticed() throws IOException {
        follow(stored()).close();
        app.disconnect(database);
        Files.move(backup, database, REPLACE_EXISTING);
        try (Follower follower = follow(stored())) {
            assertConverges(follower);
        }
    }

    @Test
    void aFileThatWasReplacedBeneathItsOldLogIsNoticed() throws IOException {
        app.disconnect(database);
        try (Application doomed = new Application()) {
            doomed.execute(database, "PRAGMA user_version = 1");
        }
        try (Follower follower = follow(stored())) {
            assertThat(follower.warnings).isEmpty();
        }
        Files.move(backup, database, REPLACE_EXISTING);
        try (Follower follower = follow(stored())) {
            assertConverges(follower);
            assertThat(follower.warnings).first().asString().contains("although its log continues");
            Follower.waitFor(() -> follower.warnings.size() == 2);
            assertThat(follower.warnings)
                    .last()
                    .asString()
                    .contains("Caught up", "between", "although its log continues");
        }
    }

    @Test
    void commitsLostInAPowerCutAreTakenBack() throws IOException {
        long durable = Files.size(side("-wal"));
        try (Application doomed = new Application();
                Follower follower = follow(stored())) {
            doomed.execute(database, "UPDATE t SET v = 'lost' WHERE id = 1");
            follower.capture.acknowledge(follower.transaction().get(0).position());
            app.disconnect(database);
        }
        try (RandomAccessFile wal = new RandomAccessFile(side("-wal").toFile(), "rw")) {
            wal.setLength(durable);
        }
        try (Follower follower = follow(stored())) {
            assertThat(follower.describe()).isEqualTo("CATCH_UP t 1,lost>1,a");
        }
    }

    @Test
    void aCorruptVersionDoesNotOutliveItsRepair() throws IOException {
        Path sound = corrupt();
        assertCorrupt();
        restore(sound);
        try (Follower follower = follow(withSnapshot())) {
            List<Event> snapshot = follower.transaction();
            assertThat(Follower.describe(snapshot)).isEqualTo("SNAPSHOT t >1,a; t >2,b");
            follower.capture.acknowledge(Follower.last(snapshot).position());
        }
        corrupt();
        assertCorrupt();
        restore(backup);
        try (Follower follower = follow(withSnapshot())) {
            assertConverges(follower);
        }
    }

    @Test
    void commitsThatANarrowerRunDeliveredAreNotRolledBack() throws IOException {
        sql("CREATE TABLE u(v)");
        CaptureOptions onlyU = withSnapshot().tables(table -> table.name().equals("u"));
        try (Follower follower = follow(onlyU)) {
            sql("INSERT INTO u VALUES (1)");
            follower.capture.acknowledge(follower.transaction().get(0).position());
        }
        corrupt();
        try (Follower follower = follow(onlyU)) {
            sql("INSERT INTO u VALUES (2)");
            assertThat(follower.describe()).isEqualTo("COMMIT u >2");
        }
        assertCorrupt();
        try (Follower follower = follow(onlyU)) {
            assertThat(follower.describe()).isEqualTo("COMMIT u >2");
        }
    }

    @Test
    void aFirstCopyThatANarrowerRunDeliveredIsNotDiscarded() throws IOException {
        sql("CREATE TABLE u(v)");
        sql("INSERT INTO u VALUES (1)");
        corrupt();
        CaptureOptions onlyU = withSnapshot().tables(table -> table.name().equals("u"));
        try (Follower follower = follow(onlyU)) {
            assertThat(follower.describe()).isEqualTo("SNAPSHOT u >1");
        }
        assertCorrupt();
        sql("DELETE FROM u");
        try (Follower follower = follow(onlyU)) {
            assertThat(follower.describe()).isEqualTo("SNAPSHOT u >1");
            assertThat(follower.describe()).endsWith(" u 1>");
        }
    }

    /** Returns a sound copy. */
    private Path corrupt() throws IOException {
        sql("SELECT * FROM t");
        app.disconnect(database);
        Path sound = Files.copy(database, folder.resolve("sound.db"), REPLACE_EXISTING);
        byte[] bytes = Files.readAllBytes(database);
        bytes[4096] = 0;
        Files.write(database, bytes);
        return sound;
    }

    private void assertCorrupt() {
        try (Follower follower = new Follower(database, withSnapshot())) {
            assertThatThrownBy(follower::transaction).hasMessageContaining(database + " is corrupt at page 2");
        }
    }

    private void restore(Path copy) throws IOException {
        Files.deleteIfExists(side("-wal"));
        Files.copy(copy, database, REPLACE_EXISTING);
    }

    private void assertConverges(Follower follower) {
        assertThat(follower.describe()).isEqualTo("CATCH_UP " + RESTORED);
        sql("UPDATE t SET v = 'new'");
        assertThat(follower.describe()).isEqualTo("COMMIT t 1,old>1,new");
    }
}
