package io.rowtail.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rowtail.testing.Application;
import io.rowtail.testing.Local;
import io.rowtail.testing.Writer;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.sqlite.util.LibraryLoaderUtil;

/** Rowtail runs as an account that can only read what root's application writes. */
class OtherAccountTest {
    private static final Path SETPRIV = Path.of("/usr/bin/setpriv");

    @TempDir
    Path folder;

    private Path database;
    private Path classes;
    private final List<String> javaOptions = new ArrayList<>();

    @BeforeEach
    void create() throws IOException, InterruptedException {
        assumeTrue(
                System.getProperty("user.name").equals("root") && Files.isExecutable(SETPRIV),
                "Changing the account needs root and setpriv.");
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
        database = Local.run(folder.resolve("app.db"), "PRAGMA journal_mode = WAL;" + Writer.LOG);
        javaOptions.add("-Dorg.sqlite.tmpdir=" + folder);
        classes = Files.createDirectory(folder.resolve("classes"));
        // The build's own files may lie in root's home.
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (entry.matches(".*/(classes|(sqlite-jdbc|picocli|jackson|hash4j)-[^/]*)")) {
                assertThat(new ProcessBuilder("cp", "-R", entry, classes.toString())
                                .start()
                                .waitFor())
                        .isZero();
            }
        }
    }

    private Rowtail start(Object... arguments) {
        return new Rowtail(
                folder,
                javaOptions,
                builder -> {
                    List<String> command = builder.command();
                    command.set(command.indexOf("-cp") + 1, classes + "/classes:" + classes + "/*");
                    command.addAll(0, List.of(SETPRIV.toString(), "--reuid=2002", "--regid=2002", "--clear-groups"));
                    return builder.directory(folder.toFile());
                },
                arguments);
    }

    @Test
    void keptOpenItCreatesNoSideFileMissesNoCommitAndWarnsOfTheLog() throws IOException {
        try (Rowtail rowtail = start("watch", database, "--keep-open").following(1)) {
            assertThat(Path.of(database + "-shm")).doesNotExist();
            assertThat(Path.of(database + "-wal")).doesNotExist();
            try (Writer writer = new Writer(database, Writer.Mode.RECONNECTING, 20)) {
                writer.awaitSuccess();
            }
            rowtail.lines(20);
            try (Writer writer = new Writer(database, Writer.Mode.FLAT_OUT, 20_000)) {
                writer.awaitSuccess();
            }
            assertThat(rowtail.lines(20_020)).noneMatch(line -> line.contains("catch-up"));
            assertThat(Files.size(Path.of(database + "-wal"))).isLessThan(64L << 20);
            rowtail.terminate();
            assertThat(rowtail.err()).contains("its last commits are only in " + database + "-wal");
        }
    }

    @Test
    void itCreatesNoSideFileAndLeavesEachCloseToTheApplication() {
        try (Rowtail rowtail = start("watch", database).following(1)) {
            for (int id = 1; id <= 5; id++) {
                Local.run(database, "INSERT INTO log(v) VALUES (1)");
                assertThat(Path.of(database + "-wal")).doesNotExist();
                assertThat(rowtail.lines(id)).hasSize(id).last().asString().contains("INSERT rowid=" + id);
            }
        }
    }

    @Test
    void asTheOwnerOutsideTheDatabasesGroupItLaysOutNoLog() throws IOException {
        Files.setAttribute(database, "unix:uid", 2002);
        Files.setAttribute(database, "unix:gid", 2003);
        Files.setPosixFilePermissions(database, PosixFilePermissions.fromString("rw-r-----"));
        try (Rowtail rowtail = start("watch", database).following(1)) {
            for (int id = 1; id <= 3; id++) {
                Local.run(database, "INSERT INTO log(v) VALUES (1)");
                rowtail.lines(id);
                assertThat(Path.of(database + "-wal")).doesNotExist();
            }
        }
    }

    @Test
    void asTheOwnerItRemovesAnEmptyLogThatTheNextOwnerCouldNotWrite() throws IOException {
        Path log = Path.of(database + "-wal");
        Files.setAttribute(database, "unix:uid", 2002);
        Files.setAttribute(database, "unix:gid", 2002);
        try (Rowtail unused = start("watch", database).following(1)) {
            Local.run(database, "INSERT INTO log(v) VALUES (1)");
            await().until(() -> Files.exists(log));
            Files.setAttribute(database, "unix:uid", 2005);
            await().until(() -> !Files.exists(log));
        }
    }

    @Test
    void withoutFileEventsARollbackJournalIsStillFollowed() throws IOException {
        Local.run(database, "PRAGMA journal_mode = DELETE; INSERT INTO log(v) VALUES (1)");
        String library = LibraryLoaderUtil.getNativeLibName();
        try (InputStream packed = LibraryLoaderUtil.class.getResourceAsStream(
                LibraryLoaderUtil.getNativeLibResourcePath() + "/" + library)) {
            Files.copy(packed, classes.resolve(library));
        }
        javaOptions.addAll(List.of("-Dos.name=FreeBSD", "-Dorg.sqlite.lib.path=" + classes));
        try (Rowtail rowtail = start("watch", database, "--snapshot").following(1)) {
            Local.run(database, "INSERT INTO log(v) VALUES (2)");
            assertThat(rowtail.lines(2)).last().asString().endsWith("v=2");
        }
    }

    @Test
    void itReadsTheLogOfAnApplicationThatWasKilled() {
        try (Application app = new Application()) {
            app.execute(database, "INSERT INTO log VALUES (1, 'before')");
        }
        try (Rowtail rowtail = start("watch", database, "--snapshot").following(1)) {
            Local.run(database, "INSERT INTO log VALUES (2, 'after')");
            assertThat(rowtail.lines(2))
                    .containsExactly(
                            "tx 1 (snapshot)  log INSERT rowid=1  id=1, v='before'",
                            "tx 2  log INSERT rowid=2  id=2, v='after'");
        }
    }

    @Test
    void missingPermissionsAreNamed() throws IOException {
        try (Rowtail rowtail = start("watch", database, "--state", classes.resolve("state"))) {
            assertThat(rowtail.exitStatus()).isOne();
            assertThat(rowtail.err()).contains("choose another state directory").hasLineCount(1);
        }
        Files.setPosixFilePermissions(database, PosixFilePermissions.fromString("rw-------"));
        try (Rowtail rowtail = start("watch", database)) {
            assertThat(rowtail.exitStatus()).isOne();
            assertThat(rowtail.err())
                    .contains("no permission to read " + database)
                    .hasLineCount(1);
        }
    }
}
