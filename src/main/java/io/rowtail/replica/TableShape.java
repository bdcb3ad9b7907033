package io.rowtail.replica;

import io.rowtail.RowtailException;
import io.rowtail.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table as the replica has it.
 *
 * @param stored its columns, without those that are computed when they are read
 * @param written those of them that are not generated
 * @param key the primary key's columns
 * @param rowid the name under which its rowid can be reached; null if it has none
 */
record TableShape(
        String name,
        List<String> stored,
        List<String> written,
        List<String> key,
        @Nullable String rowid,
        boolean isVirtual) {
    // The values of table_xinfo's "hidden".
    private static final int ORDINARY = 0;
    private static final int STORED = 3;

    private record Declared(String name, int hidden, boolean inKey) {}

    static TableShape read(ReplicaConnection db, String name) throws SQLException {
        List<Declared> columns = db.pragma(
                "table_xinfo",
                name,
                row -> new Declared(row.getString("name"), row.getInt("hidden"), row.getBoolean("pk")));
        List<String> key = names(columns.stream().filter(Declared::inKey));
        // Of all tables, only one WITHOUT ROWID counts as an index too.
        boolean hasRowid = db.pragma("index_info", name, row -> true).isEmpty();
        boolean keyIsRowid = !key.isEmpty()
                && !db.pragma("index_list", name, row -> row.getString("origin"))
                        .contains("pk");
        return new TableShape(
                name,
                names(columns.stream().filter(column -> column.hidden == ORDINARY || column.hidden == STORED)),
                names(columns.stream().filter(column -> column.hidden == ORDINARY)),
                key,
                !hasRowid ? null : keyIsRowid ? key.get(0) : freeRowidName(name, columns),
                db.definition(name).orElseThrow().startsWith("CREATE VIRTUAL"));
    }

    /** The columns that find one row. */
    List<String> identity() {
        return rowid != null ? List.of(rowid) : key;
    }

    /** The rowid's name, where a row's columns do not give it. */
    @Nullable
    String separateRowid() {
        return rowid == null || stored.contains(rowid) ? null : rowid;
    }

    String qualified() {
        return "main." + Sql.quote(name);
    }

    private static String freeRowidName(String table, List<Declared> columns) {
        return Stream.of("_rowid_", "rowid", "oid")
                .filter(name -> columns.stream().noneMatch(column -> column.name.equalsIgnoreCase(name)))
                .findFirst()
                .orElseThrow(() -> new RowtailException(
                        "Table %s has columns named rowid, _rowid_ and oid, so SQL cannot set its rowids. Leave it out."
                                .formatted(table)));
    }

    private static List<String> names(Stream<Declared> columns) {
        return columns.map(Declared::name).toList();
    }
}
