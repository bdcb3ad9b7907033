package io.rowtail.schema;

import io.rowtail.RowtailException;
import io.rowtail.format.Value;
import io.rowtail.support.LruCache;
import io.rowtail.support.NativeSqlite;
import java.lang.ref.Cleaner;
import java.nio.charset.Charset;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteConnection;
import org.sqlite.SQLiteLimits;

/**
 * A table of one row in memory, with a {@link RowCondition} as a generated column. Databases with like tables share one,
 * so it is closed only once nothing refers to it. Thread-safe.
 */
final class ConditionTable {
    /** No value that the expression computes is longer than this, plus a multiple of those that it reads. */
    private static final int FREE_BYTES = 4096;

    private static final int MAX_GROWTH = 16;
    private static final int MAX_PATTERN_BYTES = 1000;
    private static final Cleaner CLEANER = Cleaner.create();
    private static final LruCache<String, ConditionTable> SHARED = new LruCache<>(64);

    private final SQLiteConnection connection;
    private final JdbcValues values;
    private @Nullable PreparedStatement prepared;

    /** @param columns their declarations, each with a comma after it */
    static synchronized ConditionTable of(String expression, String columns, int count, Charset encoding) {
        // Without a rowid, which would not be that of the row.
        String script = """
                PRAGMA encoding = '%s'; PRAGMA journal_mode = OFF;
                CREATE TABLE candidate("rowtail key" PRIMARY KEY, %s"rowtail answer" AS (CASE WHEN (%s) THEN 1 ELSE 0 END) STORED)
                WITHOUT ROWID; BEGIN""".formatted(encoding.name(), columns, expression);
        return SHARED.get(script, same -> {
            try {
                return new ConditionTable(script, count, encoding);
            } catch (SQLException e) {
                String reason = String.valueOf(e.getMessage())
                        .replaceFirst("(?s)^[^(]*\\((.*)\\)$", "$1")
                        .replaceFirst(" in (a )?generated columns?", "");
                throw new RowtailException(
                        "SQLite refuses the filter: %s. Write one SQL expression of the row's stored columns."
                                .formatted(reason));
            }
        });
    }

    private ConditionTable(String script, int count, Charset encoding) throws SQLException {
        SQLiteConfig config = new SQLiteConfig();
        config.setGetGeneratedKeys(false);
        SQLiteConnection db = (SQLiteConnection) NativeSqlite.connect(":memory:", config);
        CLEANER.register(this, () -> close(db));
        connection = db;
        values = new JdbcValues(encoding);
        try (Statement statement = db.createStatement()) {
            statement.executeUpdate(script);
        }
        db.setLimit(SQLiteLimits.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, MAX_PATTERN_BYTES);
        evaluate(List.of(Value.NULL), new int[count]); // Some faults show only when it runs.
    }

    /** @param indexes where each of this table's columns is in the row */
    boolean test(List<Value> row, int[] indexes) {
        try {
            return evaluate(row, indexes);
        } catch (SQLException e) {
            // SQLite's message can quote the row.
            throw new RowtailException("SQLite cannot evaluate the filter on a row, as with malformed JSON, the time"
                    + " 'now' or too long a result. Pass over such rows, as in CASE WHEN json_valid(x) THEN ... END.");
        }
    }

    private synchronized boolean evaluate(List<Value> row, int[] indexes) throws SQLException {
        PreparedStatement replace = prepared != null
                ? prepared
                : connection.prepareStatement("REPLACE INTO candidate VALUES (0%s) RETURNING \"rowtail answer\""
                        .formatted((", " + JdbcValues.PARAMETER).repeat(indexes.length)));
        prepared = null; // The driver ends a statement that fails.
        long bytes = FREE_BYTES;
        int parameter = 1;
        for (int index : indexes) {
            parameter += values.bind(replace, parameter, row.get(index));
            bytes += (long) MAX_GROWTH * Value.size(row.get(index));
        }
        connection.setLimit(SQLiteLimits.SQLITE_LIMIT_LENGTH, (int) Math.min(Integer.MAX_VALUE, bytes));
        try (ResultSet answer = replace.executeQuery()) {
            prepared = replace;
            return answer.next() && answer.getBoolean(1);
        }
    }

    private static void close(SQLiteConnection connection) {
        try {
            connection.close();
        } catch (SQLException nothingToKeep) {
            // It is only memory.
        }
    }
}
