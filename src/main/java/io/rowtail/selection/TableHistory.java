package io.rowtail.selection;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.RowtailException;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A table as it was last seen, and where its data came from. It names origins and not what was decided about them, so
 * the settings of the day decide. It is stored as JSON under these names.
 *
 * @param identity see {@link DatabaseVersion#identity}
 * @param definition a hash of its SQL
 * @param origins the tables that it is a copy or a renaming of, the oldest first
 * @param recent whether it was created while the stream ran
 * @param droppedAs 0 while it exists, and then its place in the order in which tables went
 * @param sample the {@link Fingerprints} of some rows, for when the rows themselves are out of reach
 */
record TableHistory(
        String name,
        String identity,
        int definition,
        List<String> origins,
        boolean recent,
        long droppedAs,
        List<ColumnHistory> columns,
        List<long[]> sample) {
    private static final ObjectMapper JSON = new ObjectMapper();

    record ColumnName(String table, String column) {
        String qualified() {
            return table + "." + column;
        }
    }

    /**
     * One column of the table.
     *
     * @param fallback the fingerprint of its default
     * @param checksLeft in how many more transactions its values are compared with hidden ones
     */
    record ColumnHistory(
            String name, String type, int keyPosition, long fallback, List<ColumnName> origins, int checksLeft) {
        ColumnHistory with(List<ColumnName> newOrigins, int newChecksLeft) {
            return new ColumnHistory(name, type, keyPosition, fallback, newOrigins, newChecksLeft);
        }

        /** Whether a row has been given this value, rather than none. */
        boolean isGiven(long print) {
            return print != Fingerprints.NULL && print != fallback;
        }
    }

    /** A table of which nothing else is known. One that was there from the start is not checked. */
    static TableHistory of(Table table, String identity, int checks) {
        List<ColumnHistory> columns =
                table.columns().stream().map(column -> of(column, checks)).toList();
        return new TableHistory(
                table.name(), identity, table.sql().hashCode(), List.of(), checks > 0, 0, columns, List.of());
    }

    private static ColumnHistory of(Column column, int checks) {
        long fallback = Fingerprints.ofDefault(requireNonNullElse(column.defaultSql(), ""));
        return new ColumnHistory(
                column.name(), column.declaredType(), column.keyPosition(), fallback, List.of(), checks);
    }

    static TableHistory parse(String json) {
        try {
            return JSON.readValue(json, TableHistory.class);
        } catch (JsonProcessingException e) {
            throw new RowtailException(
                    "The notes on where hidden data has moved are damaged. Hide each such table and column by its "
                            + "present name, and then start with a new store or ledger.",
                    e);
        }
    }

    String format() {
        return JSON.valueToTree(this).toString();
    }

    TableHistory with(List<String> newOrigins, boolean isRecent, List<ColumnHistory> newColumns) {
        return new TableHistory(name, identity, definition, newOrigins, isRecent, droppedAs, newColumns, sample);
    }

    TableHistory with(long newDroppedAs, List<long[]> newSample) {
        return new TableHistory(name, identity, definition, origins, recent, newDroppedAs, columns, newSample);
    }

    boolean exists() {
        return droppedAs == 0;
    }

    boolean isSameTableAs(TableHistory other) {
        return exists() && other.exists() && identity.equals(other.identity) && definition == other.definition;
    }

    ColumnName columnName(int index) {
        return new ColumnName(name, columns.get(index).name);
    }

    IntStream indexes() {
        return IntStream.range(0, columns.size());
    }

    /** In any letter case, as SQLite finds it; -1 if there is none. */
    int indexOf(String column) {
        return indexes()
                .filter(i -> columns.get(i).name.equalsIgnoreCase(column))
                .findFirst()
                .orElse(-1);
    }

    /** The places in a row's fingerprints of what identifies it: the primary key, or else the rowid. */
    int[] key() {
        int[] key = indexes().filter(i -> columns.get(i).keyPosition > 0).toArray();
        return key.length > 0 ? key : new int[] {columns.size()};
    }

    /** Whether they share at least half of the column names of the narrower one. */
    boolean resembles(TableHistory other) {
        long shared = columns.stream()
                .filter(column -> other.indexOf(column.name) >= 0)
                .count();
        return 2 * shared >= Math.min(columns.size(), other.columns.size());
    }
}
