package io.rowtail.replica;

import io.rowtail.schema.SqlTokens;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;

/**
 * Lets the replica's STORED generated columns take the source's values. Computing them again would not do: the
 * application may have replaced a function, and versions of SQLite differ in how they round and print reals.
 *
 * <p>Such a column is stored like an ordinary one. So the writing connection is shown statements that make it one, and
 * the true statements are put back before the commit, without a word to that connection.
 */
final class GeneratedColumns {
    private static final String REWRITE = "UPDATE main.sqlite_schema SET sql = ? WHERE type = 'table' AND name = ?";

    private final ReplicaConnection db;
    /** The true statements of the tables that have another at the moment. */
    private final Map<String, String> statements = new HashMap<>();

    GeneratedColumns(ReplicaConnection db) {
        this.db = db;
    }

    /** Makes this connection read the schema again, if there is such a column. */
    void makeWritable() throws SQLException {
        int known = statements.size();
        for (Map.Entry<String, String> table : db.query(
                "SELECT name, sql FROM main.sqlite_schema WHERE type = 'table' AND rootpage AND sql LIKE '%stored%'",
                row -> Map.entry(row.getString(1), row.getString(2)))) {
            String writable = withoutStoredExpressions(table.getValue());
            if (!writable.equals(table.getValue())) {
                statements.put(table.getKey(), table.getValue());
                db.editSchema(REWRITE, writable, table.getKey());
            }
        }
        if (statements.size() > known) {
            db.reloadSchema();
        }
    }

    /** The statement that readers will see, if the table has another until then. */
    Optional<String> trueStatement(String table) {
        return Optional.ofNullable(statements.get(table));
    }

    /** For a table that is about to be dropped or renamed. */
    void forget(String table) {
        statements.remove(table);
    }

    /** Nothing may read the schema again afterwards. */
    void restore() throws SQLException {
        for (Map.Entry<String, String> table : statements.entrySet()) {
            db.editSchema(REWRITE, table.getValue(), table.getKey());
        }
        statements.clear();
    }

    /** Takes out each {@code [GENERATED ALWAYS] AS (...) STORED}. */
    private static String withoutStoredExpressions(String sql) {
        List<MatchResult> tokens = SqlTokens.of(sql);
        StringBuilder rest = new StringBuilder();
        int copied = 0;
        int clause = -1;
        int depth = 0;
        for (int i = 0; i < tokens.size(); i++) {
            if (is(tokens, i, "(") && depth++ == 1) {
                boolean isSpelledOut = is(tokens, i - 3, "GENERATED") && is(tokens, i - 2, "ALWAYS");
                clause = !is(tokens, i - 1, "AS") ? -1 : isSpelledOut ? i - 3 : i - 1;
            } else if (is(tokens, i, ")") && --depth == 1 && clause >= 0 && is(tokens, i + 1, "STORED")) {
                rest.append(sql, copied, tokens.get(clause).start()).append(' ');
                copied = tokens.get(i + 1).end();
            }
        }
        return rest.append(sql, copied, sql.length()).toString();
    }

    private static boolean is(List<MatchResult> tokens, int index, String word) {
        return index < tokens.size() && tokens.get(index).group().equalsIgnoreCase(word);
    }
}
