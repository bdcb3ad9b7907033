package io.rowtail.schema;

import java.util.Comparator;
import java.util.List;

/**
 * One version of a table's definition. Rows of one version share one instance.
 *
 * @param columns in declared order, without VIRTUAL generated columns
 * @param shadow whether it is captured only when named: a table in which a virtual table or an extension's index keeps
 *     its data, or a {@linkplain #isFullText full-text table}
 * @param sql the stored CREATE statement
 */
public record Table(String name, List<Column> columns, Kind kind, boolean shadow, String sql) {
    /** How rows are stored and identified. */
    public enum Kind {
        /** An INTEGER PRIMARY KEY: the key is the rowid, and never NULL. */
        ROWID_KEY,
        /** A rowid table with any other primary key, which may hold NULLs, or with none. */
        ROWID,
        WITHOUT_ROWID
    }

    public Table {
        columns = List.copyOf(columns);
    }

    /** The primary key's columns in key order; empty if the table has none. */
    public List<Column> key() {
        return columns.stream()
                .filter(column -> column.keyPosition() > 0)
                .sorted(Comparator.comparingInt(Column::keyPosition))
                .toList();
    }

    /** False if SQLite cannot parse the definition. The table then has no columns, and cannot be captured. */
    public boolean isReadable() {
        return !columns.isEmpty();
    }

    /** Whether this is an FTS3, FTS4 or FTS5 table. Its rows are those of the shadow table {@code <name>_content}. */
    public boolean isFullText() {
        return sql.startsWith("CREATE VIRTUAL TABLE");
    }

    /** The index in {@link #columns} of the column with exactly this name, or -1. */
    public int indexOf(String column) {
        return indexOf(column, 0);
    }

    /** The same, looking at one index first. A migration leaves most columns at or just before their places. */
    public int indexOf(String column, int likely) {
        for (int i = likely; i < likely + columns.size(); i++) {
            if (columns.get(i % columns.size()).name().equals(column)) {
                return i % columns.size();
            }
        }
        return -1;
    }
}
