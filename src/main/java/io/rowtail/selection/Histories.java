package io.rowtail.selection;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import io.rowtail.diff.Row;
import io.rowtail.schema.Table;
import io.rowtail.selection.TableHistory.ColumnHistory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The {@link TableHistory} of each table, kept up to date through migrations. A method that throws has changed nothing.
 *
 * <p>A copy can follow long after the column that takes it was made. So a new column is checked in each of the first
 * transactions that give it values, and in fewer of them where the hidden tables are large.
 */
final class Histories {
    private static final int CHECKS = 20;
    private static final int ROWS_PER_CHECK = 50_000;
    private static final int SAMPLE_REACH = 10_000;
    /** Such samples are taken again for each transaction. */
    private static final int REMEMBERED_REACH = 256;

    private static final int MAX_DROPPED = 16;

    private final Selection selection;
    private final HidingNotes notes;
    private Map<String, TableHistory> tables = new TreeMap<>();
    private Map<String, TableHistory> former = Map.of();

    Histories(Selection selection, HidingNotes notes) {
        this.selection = selection;
        this.notes = notes;
        notes.load().forEach((name, text) -> {
            if (!text.isEmpty()) {
                tables.put(name, TableHistory.parse(text));
            }
        });
    }

    Map<String, TableHistory> all() {
        return tables;
    }

    /** Those of the earlier version, if the current transaction is a migration and has one; otherwise none. */
    Map<String, TableHistory> former() {
        return former;
    }

    /** Starts a transaction that leaves the schema alone. */
    void keep() {
        former = Map.of();
    }

    /** @param before null if only the histories' samples are left of it */
    void migrate(@Nullable DatabaseVersion before, DatabaseVersion after) {
        boolean isFirst = before == null && tables.isEmpty();
        List<TableRows> present = new ArrayList<>();
        for (Table table : followed(after)) {
            int checks = isFirst ? 0 : CHECKS;
            present.add(TableRows.in(after, table, TableHistory.of(table, after.identity(table), checks)));
        }
        Map<String, TableHistory> next = new TreeMap<>();
        Map<String, TableHistory> earlierHistories = new TreeMap<>();
        if (isFirst) {
            present.forEach(table -> next.put(table.history().name(), table.history()));
        } else {
            List<TableRows> earlier = withReplacements(rowsIn(before, tables), present);
            present.forEach(table -> next.put(table.history().name(), trace(table, earlier)));
            keepDropped(earlier, next);
            earlier.forEach(table -> earlierHistories.put(table.history().name(), table.history()));
        }
        save(next);
        former = before == null ? Map.of() : earlierHistories;
    }

    /**
     * Checks the columns to which a row has just given values.
     */
    void fill(Row row, Set<Integer> columns, @Nullable DatabaseVersion before, DatabaseVersion after) {
        TableHistory table = tables.get(row.table().name());
        if (table == null) {
            return;
        }
        List<TableRows> earlier = rowsIn(before, former.isEmpty() ? tables : former);
        earlier.removeIf(source -> !source.history().exists());
        List<long[]> sample = new ArrayList<>(List.of(Fingerprints.of(row)));
        Set<Long> old = before == null ? Set.of() : tellingValues(earlier, table, columns);
        TableRows.in(after, row.table(), table).sample(SAMPLE_REACH).stream()
                .filter(prints -> columns.stream().noneMatch(i -> old.contains(prints[i])))
                .forEach(sample::add);
        List<TableRows> sources = rowsIn(after, tables);
        // In an ordinary commit, what a wholly hidden table gains is more likely a log of this table than its source.
        boolean isOrdinary = before != null && former.isEmpty();
        sources.removeIf(source -> isOrdinary && source.history().exists() && hidesAll(source.history()));
        sources.addAll(earlier);
        check(table, columns, sample, sources);
    }

    /**
     * Checks the new columns that were given values while nobody looked: before a reset, or while their table was left
     * out. Those values may never be written again, and yet be sent with each change of their rows.
     */
    void checkUnseen(DatabaseVersion version) {
        for (Table table : followed(version)) {
            TableHistory history = tables.get(table.name());
            if (history == null || !selection.captures(table)) {
                continue;
            }
            Set<Integer> unseen = history.indexes()
                    .filter(i -> history.columns().get(i).checksLeft() == CHECKS)
                    .boxed()
                    .collect(toCollection(TreeSet::new));
            List<long[]> sample = unseen.isEmpty()
                    ? List.of()
                    : TableRows.in(version, table, history).sample(SAMPLE_REACH);
            unseen.removeIf(i ->
                    sample.stream().noneMatch(row -> history.columns().get(i).isGiven(row[i])));
            if (!unseen.isEmpty()) {
                check(history, unseen, sample, rowsIn(version, tables));
            }
        }
    }

    private void check(TableHistory table, Set<Integer> columns, List<long[]> sample, List<TableRows> sources) {
        OriginSearch search = new OriginSearch(selection, table, sample, sources);
        TableHistory traced = search.afterFilling(columns::contains);
        List<ColumnHistory> checked = new ArrayList<>(traced.columns());
        int cost = 1 + search.rowsRead() / ROWS_PER_CHECK;
        for (int i : columns) {
            ColumnHistory column = checked.get(i);
            checked.set(i, column.with(column.origins(), Math.max(0, column.checksLeft() - cost)));
        }
        Map<String, TableHistory> next = new TreeMap<>(tables);
        next.put(table.name(), traced.with(traced.origins(), traced.recent(), checked));
        save(next);
    }

    /** What the columns have had since an earlier check is their own, wherever else it has been written since. */
    private static Set<Long> tellingValues(List<TableRows> earlier, TableHistory table, Set<Integer> columns) {
        return earlier.stream()
                .filter(source -> source.history().isSameTableAs(table))
                .flatMap(source -> source.sample(SAMPLE_REACH).stream())
                .flatMap(prints -> columns.stream().map(i -> prints[i]))
                .filter(value -> Fingerprints.bits(value) >= Likeness.TELLING_BITS)
                .collect(toSet());
    }

    /** Takes new samples of the tables that a migration would need them of. */
    void remember(DatabaseVersion version) {
        Map<String, TableHistory> next = new TreeMap<>(tables);
        for (TableRows rows : rowsIn(version, tables)) {
            TableHistory table = rows.history();
            if (table.exists() && (hidesAny(table) || anyTable(other -> mayReplace(other, table)))) {
                next.put(table.name(), table.with(0, rows.sample(REMEMBERED_REACH)));
            }
        }
        save(next);
    }

    private TableHistory trace(TableRows rows, List<TableRows> earlier) {
        TableHistory table = rows.history();
        TableRows namesake = earlier.stream()
                .filter(source -> source.history().name().equals(table.name())
                        && source.history().exists()
                        && source.history().definition() == table.definition())
                .findFirst()
                .orElse(null);
        if (namesake != null && isUnmoved(rows, namesake)) {
            TableHistory kept = namesake.history();
            return table.with(kept.origins(), kept.recent(), kept.columns()).with(0, kept.sample());
        }
        return new OriginSearch(selection, table, rows.sample(SAMPLE_REACH), earlier).afterMigration();
    }

    /** Renames can end in the definition that they began with, and VACUUM gives the same table another identity. */
    private boolean isUnmoved(TableRows rows, TableRows namesake) {
        TableHistory table = rows.history();
        List<long[]> sample = rows.sample(hidesAny(namesake.history()) ? SAMPLE_REACH : REMEMBERED_REACH);
        Likeness likeness = new Likeness(table, sample, namesake, false);
        return table.indexes().noneMatch(i -> likeness.differs(i, i))
                && (namesake.history().isSameTableAs(table)
                        || sample.isEmpty()
                        || table.indexes().anyMatch(i -> likeness.agrees(i, i)));
    }

    /** Rows that are not captured are not seen arriving, so a rebuild's table is traced when the original goes. */
    private List<TableRows> withReplacements(List<TableRows> earlier, List<TableRows> present) {
        List<TableRows> traced = new ArrayList<>(earlier);
        for (TableRows original : earlier) {
            TableHistory going = original.history();
            if (going.exists() && present.stream().noneMatch(now -> hasNameAndIdentity(now.history(), going))) {
                traced.replaceAll(rows -> mayReplace(rows.history(), going)
                        ? rows.with(new OriginSearch(
                                        selection, rows.history(), rows.sample(SAMPLE_REACH), List.of(original))
                                .asReplacement())
                        : rows);
            }
        }
        return traced;
    }

    private static boolean hasNameAndIdentity(TableHistory one, TableHistory other) {
        return one.name().equals(other.name()) && one.identity().equals(other.identity());
    }

    private boolean mayReplace(TableHistory table, TableHistory original) {
        return table.exists()
                && table.recent()
                && table.origins().isEmpty()
                && !table.name().equals(original.name())
                && table.resembles(original)
                && hidesAll(table);
    }

    /** A rebuild can leave a name unused for some commits. */
    private static void keepDropped(List<TableRows> earlier, Map<String, TableHistory> next) {
        long last = earlier.stream()
                .mapToLong(rows -> rows.history().droppedAs())
                .max()
                .orElse(0);
        earlier.stream()
                .filter(rows -> !next.containsKey(rows.history().name()))
                .map(rows -> rows.history().exists()
                        ? rows.history().with(last + 1, rows.sample(REMEMBERED_REACH))
                        : rows.history())
                .sorted(Comparator.comparingLong(table -> -table.droppedAs()))
                .limit(MAX_DROPPED)
                .toList()
                .forEach(table -> next.put(table.name(), table));
    }

    private boolean hidesAny(TableHistory table) {
        return new Ancestry(selection, table).wouldHideAny(table)
                || table.indexes().mapToObj(table::columnName).anyMatch(selection::hides);
    }

    private boolean hidesAll(TableHistory table) {
        return table.indexes().mapToObj(table::columnName).allMatch(selection::hides);
    }

    private boolean anyTable(Predicate<TableHistory> test) {
        return tables.values().stream().anyMatch(test);
    }

    /** Each history with its rows in this version, or else with its sample. */
    private List<TableRows> rowsIn(@Nullable DatabaseVersion version, Map<String, TableHistory> histories) {
        Map<String, TableRows> rows = new TreeMap<>();
        histories.forEach((name, history) -> rows.put(name, TableRows.remembered(history)));
        if (version != null) {
            for (Table table : followed(version)) {
                TableHistory history = histories.get(table.name());
                if (history != null && history.definition() == table.sql().hashCode()) {
                    rows.put(table.name(), TableRows.in(version, table, history));
                }
            }
        }
        return new ArrayList<>(rows.values());
    }

    /** A full-text index copies its table, so it is hidden data only if a setting picks it out. */
    private List<Table> followed(DatabaseVersion version) {
        return version.tables().stream()
                .filter(table -> table.isReadable()
                        && (!table.shadow() || selection.captures(table) || selection.namesAsHidden(table)))
                .toList();
    }

    private void save(Map<String, TableHistory> next) {
        Map<String, String> changed = new HashMap<>();
        tables.keySet().stream().filter(name -> !next.containsKey(name)).forEach(name -> changed.put(name, ""));
        next.forEach((name, history) -> {
            TableHistory old = tables.get(name);
            if (old == null || !(old.equals(history) || old.format().equals(history.format()))) {
                changed.put(name, history.format());
            }
        });
        if (!changed.isEmpty()) {
            notes.save(changed);
        }
        tables = next;
    }
}
