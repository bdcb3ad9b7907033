package io.rowtail.capture;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rowtail.testing.Contents;
import io.rowtail.testing.Jvm;
import io.rowtail.testing.Local;
import io.rowtail.testing.Writer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What an administrator can do with the application stopped. Each test runs without Rowtail as a control, and then with
 * it, where the stream must also end up equal to the database.
 */
@ParameterizedClass(name = "followed: {0}")
@ValueSource(booleans = {false, true})
class InvisibleTest extends CaptureFixture {
    private static final Path STRACE = Path.of("/usr/bin/strace");
    private static final String MORE = "INSERT INTO log(v) SELECT randomblob(100) FROM " + Local.series(300);

    @Parameter
    boolean followed;

    private Follower follower;

    @BeforeEach
    void start() {
        app.create(database, Writer.LOG + ";" + MORE);
        follower = followed ? follow(withSnapshot()) : null;
        visit(MORE);
    }

    @AfterEach
    void theStreamIsExactAndAStopLeavesNothingBehind() throws IOException {
        app.disconnect(database);
        if (follower != null) {
            try (Follower stream = follower) {
                visit("CREATE TABLE the_end AS SELECT 1 AS one");
                Contents mirror = new Contents();
                stream.until(event ->
                                event.last() && event.change().table().name().equals("the_end"))
                        .forEach(event -> mirror.apply(Follower.change(event)));
                stream.close();
                assertThat(sideFiles()).isEmpty();
                mirror.assertMirrors(Contents.select(database));
            }
        }
    }

    @Test
    void aCopyOfTheMainFileHasEveryCommit() throws IOException {
        assertThat(rows(Files.copy(database, folder.resolve("backup.db")))).isEqualTo(600);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBackupCanBeCopiedOrMovedOverIt(boolean moved) throws IOException {
        Path backup = Files.copy(database, folder.resolve("backup.db"));
        visit(MORE + "; DELETE FROM log WHERE id % 3 = 0");
        if (moved) {
            Files.move(backup, database, REPLACE_EXISTING);
        } else {
            Files.write(database, Files.readAllBytes(backup));
        }
        assertThat(rows(database)).isEqualTo(600);
    }

    @Test
    void removingTheLogLosesNothing() throws IOException {
        Files.deleteIfExists(side("-wal"));
        assertThat(rows(database)).isEqualTo(600);
    }

    @Test
    void itCanBeRemovedAndMadeAnew() throws IOException {
        Files.delete(database);
        visit("PRAGMA journal_mode = WAL;" + Writer.LOG + ";" + MORE);
        assertThat(rows(database)).isEqualTo(300);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PRAGMA locking_mode = EXCLUSIVE; DELETE FROM log WHERE id > 500",
                "PRAGMA journal_mode = DELETE; DELETE FROM log WHERE id > 500; PRAGMA journal_mode = WAL",
                "DELETE FROM log WHERE id > 500; PRAGMA journal_mode = OFF; PRAGMA page_size = 8192; VACUUM; PRAGMA journal_mode = WAL"
            })
    void itCanBeLockedOrConverted(String script) {
        visit("PRAGMA busy_timeout = 0;" + script);
        assertThat(rows(database)).isEqualTo(500);
    }

    @Test
    void itCanBeOpenedWithTheExclusiveVfs() {
        Path uri = Path.of("file:" + database + "?vfs=unix-excl");
        app.execute(uri, "PRAGMA busy_timeout = 0; DELETE FROM log WHERE id > 500");
        app.disconnect(uri);
        assertThat(rows(database)).isEqualTo(500);
    }

    @Test
    void aConnectionThatWritesAndClosesSyncsTheMainFile() throws IOException, InterruptedException {
        assumeTrue(Files.isExecutable(STRACE), "Counting syncs needs strace.");
        Path trace = folder.resolve("trace");
        ProcessBuilder writer = Jvm.command(List.of(), Writer.class, database, Writer.Mode.RECONNECTING, 1, 0);
        writer.command()
                .addAll(0, List.of(STRACE.toString(), "-fy", "--seccomp-bpf", "-etrace=fsync,fdatasync", "-o" + trace));
        assertThat(writer.start().waitFor()).isZero();
        assertThat(Files.readAllLines(trace).stream()
                        .filter(line -> line.contains("sync("))
                        .map(line -> Path.of(line.replaceAll(".*<(/.*?)>.*", "$1"))))
                .containsSubsequence(side("-wal"), side("-wal"), database);
    }

    private void visit(String script) {
        sql(script);
        app.disconnect(database);
    }

    private int rows(Path file) {
        assertThat(app.query(file, "PRAGMA integrity_check")).containsExactly("ok");
        int count = Integer.parseInt(app.query(file, "SELECT count(*) FROM log").get(0));
        app.disconnect(file);
        return count;
    }

    private List<Path> sideFiles() throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.toString().matches(".*-(wal|shm)")).toList();
        }
    }
}
