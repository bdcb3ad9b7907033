package io.rowtail.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.sqlite.util.LibraryLoaderUtil;

/**
 * Prepares quick starts for the launcher. In the working directory it unpacks SQLite's library, and watches a database
 * that it writes, to show which classes to archive. Loading those of a live log from their jar takes about as long as a busy
 * application needs to reset its first log.
 */
final class WarmUp {
    private static final String INSERT = "INSERT INTO t(a, b, c) VALUES ('a', x'0b', 0.5)";
    /** Where the launcher sends standard output. */
    private static final Path OUTPUT = Path.of("output");
    /** On a disk that is nearly full, the first row never comes. */
    private static final int LIMIT_SECONDS = 5;

    private static final int CONNECTIONS = 3;
    private static final int PAUSE_MILLIS = 30;

    private WarmUp() {}

    public static void main(String[] args) throws IOException, SQLException, InterruptedException {
        String library = LibraryLoaderUtil.getNativeLibName();
        try (InputStream packed = LibraryLoaderUtil.class.getResourceAsStream(
                LibraryLoaderUtil.getNativeLibResourcePath() + "/" + library)) {
            Files.copy(requireNonNull(packed), Path.of(library));
        }
        execute("PRAGMA journal_mode = WAL", "CREATE TABLE t(id INTEGER PRIMARY KEY, a, b, c)", INSERT);
        CompletableFuture.delayedExecutor(LIMIT_SECONDS, TimeUnit.SECONDS).execute(() -> System.exit(1));
        new Thread(WarmUp::writeOnceCopied).start();
        Main.main(new String[] {"watch", "--json", "--snapshot", "--state", "state", "rehearsal.db"});
    }

    private static void writeOnceCopied() {
        try {
            while (Files.size(OUTPUT) == 0) {
                Thread.sleep(PAUSE_MILLIS);
            }
            for (int i = 0; i < CONNECTIONS; i++) {
                execute(INSERT, "PRAGMA wal_checkpoint", "UPDATE t SET c = c + 1", "DELETE FROM t WHERE id > 1");
            }
        } catch (IOException | SQLException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
        System.exit(0);
    }

    private static void execute(String... statements) throws SQLException, InterruptedException {
        try (Connection db = DriverManager.getConnection("jdbc:sqlite:rehearsal.db");
                Statement sql = db.createStatement()) {
            for (String statement : statements) {
                sql.execute(statement);
                Thread.sleep(PAUSE_MILLIS);
            }
        }
    }
}
