package io.rowtail.replica;

import io.rowtail.schema.ColumnClauses;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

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
            String writable = new ColumnClauses(table.getValue()).withoutStoredExpressions();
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
}
