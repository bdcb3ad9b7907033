package io.rowtail.diff;

import io.rowtail.schema.Table;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tells a mirror that builds a full-text index itself which rows the source's index holds, since an application may
 * index only some. The index's shadow table {@code <name>_docsize} has a row for each. Their rowids alone are sent, as
 * a table without columns: the sizes would count hidden words.
 */
public final class IndexedRows {
    private static final String SOURCE_SUFFIX = "_docsize";
    /** As all tables start in which a replica keeps its own state. */
    private static final String PREFIX = "_rowtail_replica_indexed_";

    private IndexedRows() {}

    /** The name of the table that is sent for an index. */
    public static String tableFor(String index) {
        return PREFIX + index;
    }

    /** The index that a sent table is for, if it is one of these. */
    public static Optional<String> indexOf(String sentTable) {
        return sentTable.startsWith(PREFIX) ? Optional.of(sentTable.substring(PREFIX.length())) : Optional.empty();
    }

    public static boolean areIn(Table table) {
        return table.shadow() && table.name().endsWith(SOURCE_SUFFIX);
    }

    /** The index whose rows {@link #areIn} the table. */
    public static String owner(Table source) {
        return source.name().substring(0, source.name().length() - SOURCE_SUFFIX.length());
    }

    /** What is sent for a change of such a table: its creation, and rows that come or go. */
    public static @Nullable Change show(Change change) {
        Table sent = new Table(tableFor(owner(change.table())), List.of(), Table.Kind.ROWID, false, "");
        if (change instanceof RowChange rows) {
            Row row = new Row(sent, rows.row().rowid(), List.of());
            return rows.before() == null
                    ? new RowChange(null, row)
                    : rows.after() == null ? new RowChange(row, null) : null;
        }
        return ((SchemaChange) change).before() == null ? new SchemaChange(null, sent) : null;
    }
}
