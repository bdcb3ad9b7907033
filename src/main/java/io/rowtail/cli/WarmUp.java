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
 * to show which classes to archive. It ends when it cannot print the first row.
 */
final class WarmUp {
    /** On a disk that is nearly full, the first row never comes. */
    private static final int LIMIT_SECONDS = 5;

    private WarmUp() {}

    public static void main(String[] args) throws IOException, SQLException {
        CompletableFuture.delayedExecutor(LIMIT_SECONDS, TimeUnit.SECONDS).execute(() -> System.exit(1));
        String library = LibraryLoaderUtil.getNativeLibName();
        try (InputStream packed = LibraryLoaderUtil.class.getResourceAsStream(
                LibraryLoaderUtil.getNativeLibResourcePath() + "/" + library)) {
            Files.copy(requireNonNull(packed), Path.of(library));
        }
        try (Connection db = DriverManager.getConnection("jdbc:sqlite:rehearsal.db");
                Statement sql = db.createStatement()) {
            sql.execute("PRAGMA journal_mode = WAL");
            sql.execute("CREATE TABLE t(id INTEGER PRIMARY KEY, a, b, c)");
            sql.execute("INSERT INTO t VALUES (1, 'a', x'0b', 0.5)");
        }
        Main.main(new String[] {"watch", "--json", "--snapshot", "--state", "state", "rehearsal.db"});
    }
}
