package io.rowtail.replica;

import io.rowtail.support.NativeSqlite;
import io.rowtail.support.Sql;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteOpenMode;

/** The one connection that writes a replica. It stores rows as they are given, with no check and no action. */
final class ReplicaConnection implements AutoCloseable {
    private static final int BUSY_MILLIS = 30_000;

    interface RowMapper<T> {
        T map(ResultSet row) throws SQLException;
    }

    final Connection jdbc;

    /** The file must exist. */
    ReplicaConnection(Path file) throws SQLException {
        SQLiteConfig config = new SQLiteConfig();
        config.resetOpenMode(SQLiteOpenMode.CREATE);
        config.setBusyTimeout(BUSY_MILLIS);
        config.setGetGeneratedKeys(false);
        jdbc = NativeSqlite.connect(file.toUri().toString(), config);
    }

    void configure(int cacheKib) throws SQLException {
        execute("PRAGMA foreign_keys = OFF");
        execute("PRAGMA ignore_check_constraints = ON");
        execute("PRAGMA legacy_alter_table = ON"); // A rename then leaves other definitions alone.
        execute("PRAGMA recursive_triggers = ON"); // The rows that a REPLACE removes then count as deleted.
        execute("PRAGMA secure_delete = ON");
        execute("PRAGMA synchronous = FULL"); // The stream lets go of a transaction once it is committed here.
        execute("PRAGMA journal_size_limit = 67108864");
        execute("PRAGMA cache_size = -" + cacheKib);
    }

    /** Runs the first statement of the text, as SQLite does with a stored definition. */
    void execute(String sql, Object... parameters) throws SQLException {
        try (PreparedStatement statement = prepare(sql, parameters)) {
            statement.execute();
        }
    }

    /** Runs a definition, and returns SQLite's reason if it refuses it. A failure of the file is thrown. */
    Optional<String> tryDefinition(String sql) throws SQLException {
        try {
            execute(sql);
            return Optional.empty();
        } catch (SQLException e) {
            if (e.getErrorCode() != SQLiteErrorCode.SQLITE_ERROR.code) {
                throw e;
            }
            return Optional.of(String.valueOf(e.getMessage()).replaceFirst("(?s)^[^(]*\\((.*)\\)$", "$1"));
        }
    }

    <T> List<T> query(String sql, RowMapper<T> mapper, Object... parameters) throws SQLException {
        List<T> results = new ArrayList<>();
        try (PreparedStatement statement = prepare(sql, parameters)) {
            if (statement.execute()) {
                for (ResultSet row = statement.getResultSet(); row.next(); ) {
                    results.add(mapper.map(row));
                }
            }
        }
        return results;
    }

    /** From the query's first column to its second. */
    Map<String, String> map(String sql, Object... parameters) throws SQLException {
        Map<String, String> entries = new HashMap<>();
        query(sql, row -> entries.put(row.getString(1), row.getString(2)) == null, parameters);
        return entries;
    }

    /** Not through the {@code pragma_} functions, which a table of that name hides. */
    <T> List<T> pragma(String pragma, String name, RowMapper<T> mapper) throws SQLException {
        return query("PRAGMA main.%s(%s)".formatted(pragma, Sql.quote(name)), mapper);
    }

    String text(String sql) throws SQLException {
        return query(sql, row -> row.getString(1)).get(0);
    }

    /** The stored statement of a table, index or view. */
    Optional<String> definition(String name) throws SQLException {
        return query(
                        "SELECT sql FROM main.sqlite_schema WHERE name = ? AND type <> 'trigger' AND sql NOT NULL",
                        row -> row.getString(1),
                        name)
                .stream()
                .findFirst();
    }

    /** Edits {@code sqlite_schema} itself. This connection does not see the result until it reloads the schema. */
    void editSchema(String sql, Object... parameters) throws SQLException {
        execute("PRAGMA writable_schema = ON");
        execute(sql, parameters);
        execute("PRAGMA writable_schema = OFF");
    }

    /** Has this connection read the schema again now, and all others after the commit. */
    void reloadSchema() throws SQLException {
        execute("PRAGMA schema_version = " + (Integer.parseInt(text("PRAGMA schema_version")) + 1));
        execute("PRAGMA writable_schema = RESET");
        text("SELECT count(*) FROM main.sqlite_schema");
    }

    private PreparedStatement prepare(String sql, Object... parameters) throws SQLException {
        PreparedStatement statement = jdbc.prepareStatement(sql);
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
        return statement;
    }

    /** Rolls back whatever is not committed. */
    @Override
    public void close() throws SQLException {
        jdbc.close();
    }
}
