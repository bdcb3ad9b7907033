package io.rowtail.it;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/**
 * The application's connection to a database in WAL mode. It can live in the test's JVM, since capture runs in a
 * worker's. It has no busy timeout, so a lock that Rowtail should not hold fails the test.
 */
record AppDatabase(Path path, Connection connection) implements AutoCloseable {
    static AppDatabase create(Path path, String script) throws SQLException {
        AppDatabase database = new AppDatabase(path, DriverManager.getConnection("jdbc:sqlite:" + path));
        database.execute(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;" + script + "; PRAGMA busy_timeout = 0");
        return database;
    }

    void execute(String script) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.executeUpdate(script);
        }
    }

    /** The result of a query on any database, with blobs in hex. */
    static List<List<String>> rows(Connection connection, String query) throws SQLException {
        List<List<String>> rows = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(query)) {
            while (result.next()) {
                List<String> row = new ArrayList<>();
                for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                    Object value = result.getObject(column);
                    row.add(value instanceof byte[] blob ? HexFormat.of().formatHex(blob) : String.valueOf(value));
                }
                rows.add(row);
            }
        }
        return rows;
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
