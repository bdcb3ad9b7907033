package io.rowtail.threephase.table;

import io.rowtail.RowtailException;
import io.rowtail.format.Value;
import io.rowtail.schema.JdbcValues;
import io.rowtail.support.NativeSqlite;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteConnection;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteOpenMode;

/** A connection to an existing file, for one thread. Its errors name the file. */
public class SqlSession implements AutoCloseable {
    /** How long a command waits for the application's locks. */
    public static final Duration LOCK_WAIT = Duration.ofSeconds(30);

    private final Path file;
    private final SQLiteConnection connection;
    private final Map<String, PreparedStatement> statements = new HashMap<>();
    private final JdbcValues values;

    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    /** @param lockWait how long to wait for the application's locks */
    public SqlSession(Path file, Duration lockWait) {
        this.file = file;
        if (!Files.isRegularFile(file)) {
            throw new RowtailException("%s %s. Give the path of a SQLite database."
                    .formatted(file, Files.exists(file) ? "is not a file" : "does not exist"));
        }
        // SQLite would fall back to reading, and leave side files that the application cannot write.
        if (!Files.isWritable(file)) {
            throw new RowtailException(
                    "Three-phase capture writes to %s, and this account may not. Use the application's account."
                            .formatted(file));
        }
        SQLiteConfig config = new SQLiteConfig();
        config.resetOpenMode(SQLiteOpenMode.CREATE);
        config.setBusyTimeout((int) lockWait.toMillis());
        config.setGetGeneratedKeys(false);
        try {
            connection = (SQLiteConnection) NativeSqlite.connect(file.toUri().toString(), config);
        } catch (SQLException e) {
            throw failure(e);
        }
        try {
            // A number must survive a power cut once anything has been sent under it.
            execute("PRAGMA synchronous = EXTRA");
            values = new JdbcValues(Charset.forName(strings("PRAGMA encoding").get(0)));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    public Path file() {
        return file;
    }

    /** Takes the write lock at once: a transaction that reads first cannot wait for it. */
    public Transaction write() {
        return new Transaction("BEGIN IMMEDIATE");
    }

    public <T> T read(Supplier<T> work) {
        try (Transaction transaction = new Transaction("BEGIN")) {
            T result = work.get();
            transaction.commit();
            return result;
        }
    }

    /** For statements that are not worth keeping prepared. */
    public void execute(String sql) {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /** Returns how many rows changed. Each {@link Value} among the parameters fills a {@link JdbcValues#PARAMETER}. */
    int update(String sql, List<?> parameters) {
        try {
            return prepare(sql, parameters).executeUpdate();
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    public <T> List<T> query(String sql, List<?> parameters, RowReader<T> reader) {
        try (ResultSet result = prepare(sql, parameters).executeQuery()) {
            List<T> rows = new ArrayList<>();
            while (result.next()) {
                rows.add(reader.read(result));
            }
            return rows;
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /** The rows of a query whose columns come from {@link JdbcValues#select}. An error asks for the row's name. */
    List<List<Value>> rows(String sql, List<?> parameters, Supplier<String> rowName) {
        return query(sql, parameters, row -> values.read(row, rowName));
    }

    public List<String> strings(String sql, Object... parameters) {
        return query(sql, List.of(parameters), row -> row.getString(1));
    }

    boolean has(String table) {
        return !strings("SELECT name FROM sqlite_schema WHERE name = ?", table).isEmpty();
    }

    /** Replaces what the target holds with this database, in one transaction on each side. */
    public void copyTo(Path target) {
        try {
            int result = connection.getDatabase().backup("main", target.toUri().toString(), null, 100, 50, -1);
            if (result != SQLiteErrorCode.SQLITE_OK.code) {
                throw new RowtailException(
                        "Cannot write %s: %s.".formatted(target, SQLiteErrorCode.getErrorCode(result)));
            }
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    private PreparedStatement prepare(String sql, List<?> parameters) throws SQLException {
        PreparedStatement statement = statements.get(sql);
        // The driver closes a statement that has failed.
        if (statement == null || statement.isClosed()) {
            statement = connection.prepareStatement(sql);
            statements.put(sql, statement);
        }
        int index = 1;
        for (Object parameter : parameters) {
            if (parameter instanceof Value value) {
                index += values.bind(statement, index, value);
            } else {
                statement.setObject(index++, parameter);
            }
        }
        return statement;
    }

    private RowtailException failure(SQLException e) {
        return switch (SQLiteErrorCode.getErrorCode(e.getErrorCode())) {
            case SQLITE_BUSY -> new ConflictException.Locked(file);
            case SQLITE_NOTADB ->
                new RowtailException("%s is not a SQLite database, or is encrypted.".formatted(file), e);
            default -> new RowtailException("SQLite failed on %s: %s".formatted(file, e.getMessage()), e);
        };
    }

    /** Rolls back on closing, unless committed. */
    public final class Transaction implements AutoCloseable {
        private boolean committed;

        private Transaction(String begin) {
            execute(begin);
        }

        public void commit() {
            execute("COMMIT");
            committed = true;
        }

        @Override
        public void close() {
            if (!committed) {
                execute("ROLLBACK");
            }
        }
    }
}
