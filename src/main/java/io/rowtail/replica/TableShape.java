package io.rowtail.replica;

import io.rowtail.RowtailException;
import io.rowtail.support.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table as the replica has it.
 *
 * @param stored the columns that a row has values for
 * @param key the primary key's columns, in a table without rowids
 * @param rowid the name under which its rowid can be reached; null if it has none
 */
record TableShape(
        String name,
        List<String> stored,
        List<KeyColumn> key,
        @Nullable String rowid,
        boolean isVirtual) {
    // The values of table_xinfo's "hidden".
    private static final int ORDINARY = 0;
    private static final int OF_MODULE = 1;
    private static final int STORED = 3;

    /** The key's collation tells rows apart, and may differ from the column's own. */
    record KeyColumn(String name, String collation) {}

    private record Declared(String name, int hidden, boolean inKey) {
        boolean isStored() {
            return (hidden == ORDINARY || hidden == STORED) && !name.equals(TableDefinitions.BARE_ROWID);
        }
    }

    static TableShape read(ReplicaConnection db, String name) throws SQLException {
        List<Declared> columns = db.pragma(
                "table_xinfo",
                name,
                row -> new Declared(row.getString("name"), row.getInt("hidden"), row.getBoolean("pk")));
        List<String> declaredKey = names(columns.stream().filter(Declared::inKey));
        // Of all tables, only one WITHOUT ROWID counts as an index too.
        int keySize = db.pragma("index_info", name, row -> true).size();
        List<KeyColumn> key = db.pragma(
                        "index_xinfo", name, row -> new KeyColumn(row.getString("name"), row.getString("coll")))
                .subList(0, keySize);
        boolean keyIsRowid = !declaredKey.isEmpty()
                && !db.pragma("index_list", name, row -> row.getString("origin"))
                        .contains("pk");
        return new TableShape(
                name,
                names(columns.stream().filter(Declared::isStored)),
                key,
                keySize > 0 ? null : keyIsRowid ? declaredKey.get(0) : freeRowidName(name, columns),
                columns.stream().anyMatch(column -> column.hidden == OF_MODULE));
    }

    /** The columns that find one row. */
    List<KeyColumn> identity() {
        return rowid != null ? List.of(new KeyColumn(rowid, "BINARY")) : key;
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
