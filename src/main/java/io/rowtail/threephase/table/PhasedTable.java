package io.rowtail.threephase.table;

import static java.util.stream.Collectors.joining;

import io.rowtail.RowtailException;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import io.rowtail.schema.JdbcValues;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The statements that Rowtail runs on one three-phase table. Keys here leave out the phase. */
public final class PhasedTable {
    static final int NEW = 0;
    static final int SENDING = 1;
    public static final int STABLE = 2;

    private static final int PAGE_ROWS = 256;
    private static final String INDEX_PREFIX = "_rowtail_unsettled_";
    private static final String UNSETTLED = "phase IS NOT 2";
    private static final String IS_DELETED = "(coalesce(deleted, 0) <> 0)";

    private final SqlSession database;
    private final Table stored;
    private final Table table;
    private final String name;
    private final List<KeyOrder> order;
    private final int[] keyIndexes;
    private final @Nullable String index;
    private final String selectRow;
    private final String deleteRow;
    private final String insertRow;
    private final String updatePhase;

    /** A row's key as it is stored in one phase. */
    record RowVersion(List<Value> key, boolean deleted) {}

    /** How the primary key sorts one of its columns. */
    private record KeyOrder(String collation, boolean descending) {}

    PhasedTable(SqlSession database, Table stored) {
        this.database = database;
        this.stored = stored;
        table = PhaseColumns.logical(stored);
        name = Sql.quote(table.name());
        keyIndexes = table.key().stream().mapToInt(table.columns()::indexOf).toArray();
        // The key's collations decide which rows are versions of one another, and may differ from the columns'.
        order = database.query("""
                SELECT coll, "desc" FROM pragma_index_list(?) AS i, pragma_index_xinfo(i.name) AS c
                WHERE origin = 'pk' AND key AND lower(c.name) <> 'phase' ORDER BY seqno""", List.of(table.name()), row -> new KeyOrder(row.getString(1), row.getBoolean(2)));
        index =
                database
                        .strings(
                                "SELECT name FROM pragma_index_list(?) WHERE name GLOB ?",
                                table.name(),
                                INDEX_PREFIX + "*")
                        .stream()
                        .findFirst()
                        .orElse(null);
        String where = " WHERE " + keyIs(keyIndexes.length) + "phase = ";
        selectRow =
                "SELECT " + JdbcValues.select(table.columns()) + " FROM " + name + where + "? AND NOT " + IS_DELETED;
        deleteRow = "DELETE FROM " + name + where + "?";
        updatePhase = "UPDATE OR ABORT " + name + " SET phase = phase + 1" + where + "?";
        List<Column> writable = PhaseColumns.writable(table);
        insertRow = "INSERT OR ABORT INTO %s(%s, phase, deleted) VALUES (%s, 2, 0) ON CONFLICT DO NOTHING"
                .formatted(name, PhaseColumns.names(writable), JdbcValues.parameters(writable.size()));
    }

    /** See {@link PhaseColumns#logical}. */
    public Table table() {
        return table;
    }

    public List<Value> keyOf(Row row) {
        return IntStream.of(keyIndexes).mapToObj(row.values()::get).toList();
    }

    /** The values of the {@link PhaseColumns#writable} columns; all NULL if there is no row. */
    public List<Value> writableOf(@Nullable Row row) {
        return IntStream.range(0, table.columns().size())
                .filter(i -> !table.columns().get(i).generated())
                .mapToObj(i -> row == null ? Value.NULL : row.values().get(i))
                .toList();
    }

    /** The key's columns as an application compares them: quoted, and with any collation but the default. */
    List<String> comparableKey() {
        return IntStream.range(0, keyIndexes.length)
                .mapToObj(
                        i -> collated(order.get(i).collation().equalsIgnoreCase("BINARY") ? "%s" : "%s COLLATE %s", i))
                .toList();
    }

    boolean indexed() {
        return index != null;
    }

    /**
     * One word that is the same in a replica and after an ALTER TABLE, but not in a table that was dropped and made
     * anew, whose stable rows no changeset has carried.
     */
    public String identity() {
        return String.valueOf(index);
    }

    /** Indexes the unsettled rows alone, so that finding work costs what changed. */
    void createIndex() {
        database.execute("CREATE INDEX %s ON %s(phase, %s, deleted) WHERE %s"
                .formatted(newName(INDEX_PREFIX), name, keyOrder(0), UNSETTLED));
    }

    /** Refuses rows that break the pattern, among all of them at first and among the unsettled ones once indexed. */
    void check() {
        String broken =
                "%s AND (%s OR phase IS NULL OR phase NOT IN (0, 1, 2) OR typeof(deleted) NOT IN ('integer', 'real', 'null'))"
                        .formatted(
                                indexed() ? unsettled() : name + " WHERE 1",
                                PhaseColumns.join(table.key(), "%s IS NULL", " OR "));
        FaultyRow.find(database, stored, broken, List.of()).ifPresent(row -> {
            throw new RowtailException(
                    "In table %s, %s has a NULL in its key, a phase other than 0, 1 and 2, or a deleted flag that is not a number. Correct or remove that row."
                            .formatted(name, row));
        });
    }

    /** Passes on the rows of all phases, in many short transactions. */
    public void forEachVersion(Consumer<Row> rows) {
        for (int phase : List.of(NEW, SENDING, STABLE)) {
            List<RowVersion> page = List.of();
            do {
                List<Value> after =
                        page.isEmpty() ? null : page.get(page.size() - 1).key();
                page = database.read(() -> {
                    List<RowVersion> next = versions(phase, after, PAGE_ROWS);
                    next.stream()
                            .flatMap(version -> Stream.ofNullable(row(version.key(), phase)))
                            .forEach(rows);
                    return next;
                });
            } while (page.size() == PAGE_ROWS);
        }
    }

    /** One version of a row, as an error names it. */
    public String describe(List<Value> key, int phase) {
        return FaultyRow.find(
                        database, stored, name + " WHERE " + keyIs(keyIndexes.length) + "phase = ?", with(key, phase))
                .orElse(FaultyRow.UNNAMED);
    }

    /** Whether the changeset that is being sent marks any row as deleted. */
    boolean sendsDeletes() {
        return !database.strings(
                        "SELECT 1 FROM %s AND phase = %d AND %s LIMIT 1".formatted(unsettled(), SENDING, IS_DELETED))
                .isEmpty();
    }

    long countUnsettled() {
        return Long.parseLong(
                database.strings("SELECT count(*) FROM " + unsettled()).get(0));
    }

    /**
     * The next rows of a phase, in the primary key's order. A query for each key column keeps every one a range of the
     * index, as a comparison of whole keys is not when their directions differ or the phase lies among them.
     */
    List<RowVersion> versions(int phase, @Nullable List<Value> after, int limit) {
        if (after == null) {
            return versions(phase, "1", List.of(), 0, limit);
        }
        List<RowVersion> found = new ArrayList<>();
        for (int i = keyIndexes.length - 1; i >= 0 && found.size() < limit; i--) {
            String beyond = keyIs(i) + compared(order.get(i).descending() ? "<" : ">", i);
            found.addAll(versions(phase, beyond, after.subList(0, i + 1), i, limit - found.size()));
        }
        return found;
    }

    private List<RowVersion> versions(int phase, String condition, List<Value> key, int firstSorted, int limit) {
        String sql = "SELECT %s, %s FROM %s AND phase = %d AND %s ORDER BY %s LIMIT ?"
                .formatted(
                        JdbcValues.select(table.key()),
                        // Reading the flag of a stable row would mean walking its overflow pages.
                        JdbcValues.select(phase == STABLE ? "0" : IS_DELETED),
                        phase == STABLE ? name + " WHERE 1" : unsettled(),
                        phase,
                        condition,
                        keyOrder(firstSorted));
        return database.rows(sql, with(key, limit), () -> FaultyRow.UNNAMED).stream()
                .map(row -> new RowVersion(
                        row.subList(0, keyIndexes.length),
                        row.get(keyIndexes.length).equals(new Value.Int(1))))
                .toList();
    }

    /** Null if the phase has no such row, or has it as deleted. */
    @Nullable
    public Row row(List<Value> key, int phase) {
        List<List<Value>> rows = database.rows(selectRow, with(key, phase), () -> describe(key, phase));
        return rows.isEmpty() ? null : new Row(table, OptionalLong.empty(), rows.get(0));
    }

    /** Moves a row to the next phase, in place of the version there. A deleted row does not reach phase 2. */
    void promote(RowVersion version, int phase) {
        delete(version.key(), phase + 1);
        boolean gone = version.deleted() && phase == SENDING;
        if (database.update(gone ? deleteRow : updatePhase, with(version.key(), phase)) != 1) {
            throw new RowtailException(
                    "In table %s, %s cannot leave phase %d. Remove the trigger that ignores the change, or the NULL in the row's key."
                            .formatted(name, describe(version.key(), phase), phase));
        }
    }

    public void delete(List<Value> key, int phase) {
        database.update(deleteRow, with(key, phase));
    }

    /**
     * Adds a stable row, from the values of its {@link PhaseColumns#writable} columns. False if there is one already.
     */
    public boolean insert(List<Value> values) {
        return database.update(insertRow, values) == 1;
    }

    /** Leaves only the stable rows. One that is marked deleted, as a table made by hand may have, is no row. */
    public void discardAllButStable() {
        database.execute("DELETE FROM %s WHERE %s OR %s".formatted(name, UNSETTLED, IS_DELETED));
    }

    /** A name that no index or trigger has had. The table's would not do: it can be renamed, and made anew. */
    static String newName(String prefix) {
        return prefix + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    private String unsettled() {
        return name + (index == null ? "" : " INDEXED BY " + Sql.quote(index)) + " WHERE " + UNSETTLED;
    }

    private String keyOrder(int firstColumn) {
        return IntStream.range(firstColumn, keyIndexes.length)
                .mapToObj(i -> collated("%s COLLATE %s", i) + (order.get(i).descending() ? " DESC" : ""))
                .collect(joining(", "));
    }

    /** The start of a condition that takes the key's first columns as parameters. */
    private String keyIs(int columns) {
        return IntStream.range(0, columns)
                .mapToObj(i -> compared("=", i) + " AND ")
                .collect(joining());
    }

    private String compared(String operator, int keyColumn) {
        return collated("%s " + operator + " " + JdbcValues.PARAMETER + " COLLATE %s", keyColumn);
    }

    /** The pattern with a key column's name and collation as its arguments. */
    private String collated(String pattern, int keyColumn) {
        Column column = table.columns().get(keyIndexes[keyColumn]);
        return pattern.formatted(
                Sql.quote(column.name()), Sql.quote(order.get(keyColumn).collation()));
    }

    private static List<Object> with(List<Value> key, int last) {
        List<Object> parameters = new ArrayList<>(key);
        parameters.add(last);
        return parameters;
    }
}
