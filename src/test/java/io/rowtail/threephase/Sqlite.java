package io.rowtail.threephase;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The application's connection. It can share the JVM, because three-phase capture reaches files only through SQLite. */
public final class Sqlite implements AutoCloseable {
    public final Path file;
    final Connection connection;

    public Sqlite(Path file) throws SQLException {
        this.file = file;
        connection = DriverManager.getConnection("jdbc:sqlite:" + file.toUri());
        execute("PRAGMA synchronous = OFF");
    }

    public void execute(String script) {
        try (Statement statement = connection.createStatement()) {
            statement.executeUpdate(script);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The rows, if the statement gives any, with {@code |} between columns. */
    public List<String> run(String sql, Object... parameters) {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setObject(i + 1, parameters[i]);
            }
            List<String> rows = new ArrayList<>();
            if (statement.execute()) {
                ResultSet result = statement.getResultSet();
                while (result.next()) {
                    List<String> row = new ArrayList<>();
                    for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                        row.add(result.getString(i));
                    }
                    rows.add(String.join("|", row));
                }
            }
            return rows;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The columns of a table or query with their storage classes and exact content, sorted. */
    public List<String> exact(String from, String... columns) {
        String values = Stream.of(columns)
                .map("typeof(%1$s), iif(typeof(%1$s) = 'real', quote(%1$s), hex(%1$s))"::formatted)
                .collect(Collectors.joining(", "));
        return run("SELECT %s FROM (%s)".formatted(values, from.replace(";", ""))).stream()
                .sorted()
                .toList();
    }

    /** Runs a query on a connection of its own. */
    public static List<String> query(Path file, String sql) throws SQLException {
        try (Sqlite sqlite = new Sqlite(file)) {
            return sqlite.run(sql);
        }
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
