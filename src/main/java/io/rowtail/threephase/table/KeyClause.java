package io.rowtail.threephase.table;

import io.rowtail.schema.SqlTokens;
import io.rowtail.schema.Table;
import java.util.List;
import java.util.regex.MatchResult;

/**
 * Adds {@code phase} to the primary key in a CREATE TABLE statement. SQLite can neither do that nor report CHECK
 * constraints and generated columns, so the text is edited, and all but the key stays as the user wrote it. PRIMARY is
 * a reserved word: outside quotes and comments it can only start the key.
 */
final class KeyClause {
    private final String sql;
    private final List<MatchResult> tokens;

    private KeyClause(String sql) {
        this.sql = sql;
        tokens = SqlTokens.of(sql);
    }

    /** The statement for a table that has a key, and already has the two columns. */
    static String withPhase(Table table) {
        return new KeyClause(table.sql()).rewrite(table);
    }

    private String rewrite(Table table) {
        int primary = find("PRIMARY");
        int end = primary + 2;
        if (is(end, "(")) {
            end = closing(end) + 1;
        }
        boolean ofColumn = end == primary + 2;
        String key = ofColumn
                ? PhaseColumns.names(table.key())
                : sql.substring(
                        tokens.get(primary + 2).end(),
                        tokens.get(is(end - 2, "AUTOINCREMENT") ? end - 3 : end - 2)
                                .end());
        end += is(end, "ASC") || is(end, "DESC") ? 1 : 0;
        end += is(end, "ON") ? 3 : 0;
        end += is(end, "AUTOINCREMENT") ? 1 : 0;

        // A row with a NULL in its key has no other versions, and an INTEGER PRIMARY KEY took only integers.
        String check = PhaseColumns.join(
                table.key(),
                table.kind() == Table.Kind.ROWID_KEY ? "typeof(%s) = 'integer'" : "%s IS NOT NULL",
                " AND ");
        int last = tokens.get(closing(find("("))).start();
        return sql.substring(0, tokens.get(primary).start())
                + "CHECK (" + check + ")"
                + sql.substring(tokens.get(end - 1).end(), last)
                + ", PRIMARY KEY (" + key + ", phase)"
                + sql.substring(last);
    }

    private int find(String text) {
        int at = 0;
        while (!is(at, text)) {
            at++;
        }
        return at;
    }

    private int closing(int opening) {
        int at = opening;
        for (int depth = 1; depth > 0; ) {
            at++;
            depth += is(at, "(") ? 1 : is(at, ")") ? -1 : 0;
        }
        return at;
    }

    private boolean is(int at, String text) {
        return tokens.get(at).group().equalsIgnoreCase(text);
    }
}
