package io.rowtail.threephase.table;

import static java.util.stream.Collectors.joining;

import io.rowtail.schema.Column;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Which tables Rowtail may move rows in. The shape is no proof: {@code meter(id, phase, volts, deleted)} has it too.
 *
 * <p>A registered table has Rowtail's index, which follows it through renames. A migration that makes the table anew
 * loses the index, so the ledger also keeps each table's name and columns.
 */
record Registry(Ledger ledger) {
    private static final String SECTION = "tables";
    private static final String SEPARATOR = "\n";

    /** The registered ones among all the tables that have the shape. If there never was one, an only table counts. */
    List<PhasedTable> choose(List<PhasedTable> candidates) {
        Map<String, String> entries = entries();
        if (entries.isEmpty() && candidates.size() == 1) {
            return candidates;
        }
        Map<String, String> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        byName.putAll(entries);
        return candidates.stream()
                .filter(table -> {
                    String former = byName.get(table.table().name());
                    return table.indexed()
                            || (former != null && split(columns(table)).containsAll(split(former)));
                })
                .toList();
    }

    /** Whether {@link #register} would change nothing. */
    boolean isCurrent(Collection<PhasedTable> tables) {
        Map<String, String> entries = entries();
        return tables.stream()
                .allMatch(table -> table.indexed()
                        && columns(table).equals(entries.get(table.table().name())));
    }

    /** Call inside a transaction, once the ledger exists. */
    void register(PhasedTable table) {
        if (!table.indexed()) {
            table.check();
            table.createIndex();
        }
        ledger.put(SECTION, Map.of(table.table().name(), columns(table)));
    }

    private Map<String, String> entries() {
        return ledger.exists() ? ledger.get(SECTION) : Map.of();
    }

    private static String columns(PhasedTable table) {
        return table.table().columns().stream().map(Column::name).collect(joining(SEPARATOR));
    }

    private static List<String> split(String columns) {
        return List.of(columns.split(SEPARATOR, -1));
    }
}
