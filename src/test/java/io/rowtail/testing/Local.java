package io.rowtail.testing;

import io.rowtail.format.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;

/** Real SQLite in this process, for files that Rowtail does not have open at the same time. */
public final class Local {
    private Local() {}

    public static Connection connect(Path database) throws SQLException {
        Connection connection = DriverManager.getConnection("jdbc:sqlite:" + database.toUri());
        execute(connection, "PRAGMA synchronous = OFF; PRAGMA busy_timeout = 10000");
        return connection;
    }

    public static void execute(Connection connection, String script) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.executeUpdate(script);
        }
    }

    /** Runs a script on a connection of its own. */
    public static Path run(Path database, String script) {
        try (Connection connection = connect(database)) {
            execute(connection, script);
            return database;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Makes an empty database reserve bytes at the end of each page, which no PRAGMA can. */
    public static void reserveBytes(Path database, int pageSize, int reserved) {
        run(database, "PRAGMA page_size = " + pageSize + "; PRAGMA user_version = 1");
        try {
            byte[] page = Files.readAllBytes(database);
            page[20] = (byte) reserved;
            Bytes.put16(page, 105, pageSize - reserved);
            Files.write(database, page);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A SELECT of the numbers {@code i} from 1 to {@code count}, to put after FROM. */
    public static String series(int count) {
        return "(WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT " + count + ") SELECT i FROM s)";
    }
}
