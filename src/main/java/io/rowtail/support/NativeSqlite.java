package io.rowtail.support;

import io.rowtail.RowtailException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteJDBCLoader;

/** The SQLite library that comes inside sqlite-jdbc. */
public final class NativeSqlite {
    private NativeSqlite() {}

    /** Opens {@code :memory:} or a {@code file:} URI. */
    public static Connection connect(String location, SQLiteConfig config) throws SQLException {
        load();
        return config.createConnection("jdbc:sqlite:" + location);
    }

    /** Where the library is unpacked, which therefore has to be writable. */
    public static Path directory() {
        return Path.of(System.getProperty("org.sqlite.tmpdir", System.getProperty("java.io.tmpdir")));
    }

    /** Loads the library if it is not loaded yet. */
    public static void load() {
        try {
            SQLiteJDBCLoader.initialize();
        } catch (Exception | LinkageError e) {
            throw new RowtailException(
                    ("SQLite's native library cannot be loaded from %s. Start Java with -Dorg.sqlite.tmpdir=DIR, naming"
                                    + " a directory that this account can write and that is not mounted noexec.")
                            .formatted(directory()),
                    e);
        }
    }
}
