package io.rowtail.replica;

import static java.util.stream.Collectors.joining;

import io.rowtail.schema.Column;
import io.rowtail.schema.SqlTokens;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.regex.MatchResult;

/** Creates a table by the source's own statement if it can, and otherwise by the nearest one that holds the same rows. */
final class TableDefinitions {
    /** The one column of a table of which none is sent. It keeps the rows for any column that a migration adds. */
    static final String BARE_ROWID = "_rowtail_rowid";

    private static final String BUILT_IN_COLLATIONS = "(?i)binary|nocase|rtrim";

    private TableDefinitions() {}

    /** A text that differs for tables that must be created differently: the source's statement, where that is known. */
    static String signature(Table table) {
        return table.sql().isEmpty() ? "-- plain\n" + plain(table) : table.sql();
    }

    /** The table with the statement that {@link #create} tries first. */
    static Table stated(Table table) {
        return table.sql().isEmpty()
                ? new Table(table.name(), table.columns(), table.kind(), table.shadow(), plain(table))
                : table;
    }

    static void create(ReplicaConnection db, Table table, Consumer<String> notices) throws SQLException {
        if (!table.sql().isEmpty()) {
            String portable = table.isFullText() ? table.sql() : withoutOwnCollations(table.sql());
            Optional<String> refusal = db.tryDefinition(portable);
            if (refusal.isEmpty()) {
                if (!portable.equals(table.sql())) {
                    notices.accept("Table %s has BINARY in the replica in place of the application's own collations."
                            .formatted(table.name()));
                }
                return;
            }
            notices.accept("Table %s has only its stored columns and its primary key in the replica (%s)."
                    .formatted(table.name(), refusal.get()));
        }
        db.execute(plain(table));
    }

    /** A stand-in would build indexes that the application finds corrupt. BINARY tells apart whatever any other does. */
    private static String withoutOwnCollations(String sql) {
        List<MatchResult> tokens = SqlTokens.of(sql);
        StringBuilder portable = new StringBuilder(sql);
        for (int i = tokens.size() - 1; i > 0; i--) {
            MatchResult name = tokens.get(i);
            if (tokens.get(i - 1).group().equalsIgnoreCase("COLLATE")
                    && !SqlTokens.unquote(name.group()).matches(BUILT_IN_COLLATIONS)) {
                portable.replace(name.start(), name.end(), " BINARY ");
            }
        }
        return portable.toString();
    }

    /** Without the {@code table.} before its own columns, as in a CHECK, which would keep it from being renamed. */
    static String withoutOwnName(String name, String sql) {
        List<MatchResult> tokens = SqlTokens.of(sql);
        StringBuilder bare = new StringBuilder(sql);
        for (int i = tokens.size() - 1; i > 0; i--) {
            String qualifier = SqlTokens.unquote(tokens.get(i - 1).group());
            if (tokens.get(i).group().equals(".")
                    && (qualifier.equalsIgnoreCase(name) || qualifier.equalsIgnoreCase("main"))) {
                bare.replace(tokens.get(i - 1).start(), tokens.get(i).end(), " ");
            }
        }
        return bare.toString();
    }

    /** No constraint but the key, since masks can make any values equal. */
    private static String plain(Table table) {
        if (table.columns().isEmpty()) {
            return "CREATE TABLE %s(%s INTEGER PRIMARY KEY)".formatted(Sql.quote(table.name()), BARE_ROWID);
        }
        List<Column> key = table.key();
        // A key that was the rowid and has been hashed is text, and its rows come without their rowids.
        boolean withoutRowid = table.kind() == Table.Kind.WITHOUT_ROWID
                || (table.kind() == Table.Kind.ROWID_KEY && !key.isEmpty() && !isInteger(key.get(0)));
        StringJoiner parts = new StringJoiner(
                ", ", "CREATE TABLE " + Sql.quote(table.name()) + "(", withoutRowid ? ") WITHOUT ROWID" : ")");
        table.columns().forEach(column -> parts.add(Sql.quote(column.name()) + type(table, column)));
        if (!key.isEmpty()) {
            parts.add(key.stream().map(Column::name).map(Sql::quote).collect(joining(", ", "PRIMARY KEY (", ")")));
        }
        return parts.toString();
    }

    private static String type(Table table, Column column) {
        String declared = column.declaredType();
        if (declared.isEmpty() || declared.equalsIgnoreCase("ANY")) {
            return ""; // Outside a STRICT table, ANY would turn text into numbers.
        }
        if (table.kind() == Table.Kind.ROWID && table.key().equals(List.of(column)) && isInteger(column)) {
            return " INT"; // An INTEGER PRIMARY KEY DESC is not the rowid, and must not become it.
        }
        return " " + (declared.matches("(?i)integer|int|text|real|blob|numeric") ? declared : Sql.quote(declared));
    }

    private static boolean isInteger(Column column) {
        return column.declaredType().equalsIgnoreCase("INTEGER");
    }
}
