package io.rowtail.connect;

import io.rowtail.RowtailException;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** What the settings say about each table and column: whether it is sent, under which key, mask and type. */
final class Selection {
    private final NamePatterns includedTables;
    private final NamePatterns excludedTables;
    private final NamePatterns includedColumns;
    private final NamePatterns excludedColumns;
    private final NamePatterns deltaColumns;
    private final List<Rule<FieldType>> types;
    private final List<Rule<NamePatterns>> keys;
    private final List<Rule<Mask>> masks;

    Selection(ConnectorConfig config) {
        includedTables = config.patterns(Settings.TABLE_INCLUDE);
        excludedTables = config.patterns(Settings.TABLE_EXCLUDE);
        includedColumns = config.patterns(Settings.COLUMN_INCLUDE);
        excludedColumns = config.patterns(Settings.COLUMN_EXCLUDE);
        deltaColumns = config.patterns(Settings.DELTA_COLUMNS);
        types = parseTypes(config.getString(Settings.COLUMN_TYPES));
        keys = parseKeys(config.getString(Settings.KEY_COLUMNS));
        masks = config.given().entrySet().stream()
                .filter(setting -> Mask.isSetting(setting.getKey()))
                .sorted(Map.Entry.comparingByKey())
                .map(setting -> new Rule<>(NamePatterns.parse(setting.getValue()), Mask.parse(setting.getKey())))
                .sorted(Comparator.comparing(rule -> rule.value().kind()))
                .toList();
    }

    static List<Rule<FieldType>> parseTypes(String text) {
        return Rule.parseAll(text, "table.column:type", NamedTypes::parse);
    }

    static List<Rule<NamePatterns>> parseKeys(String text) {
        return Rule.parseAll(text, "table:column,column", NamePatterns::parse);
    }

    static String qualified(Table table, Column column) {
        return table.name() + "." + column.name();
    }

    boolean captures(Table table) {
        if (table.shadow()) {
            return includedTables.names(table.name());
        }
        return admits(includedTables, excludedTables, table.name());
    }

    boolean sends(Table table, Column column) {
        return admits(includedColumns, excludedColumns, qualified(table, column));
    }

    Optional<Mask> mask(Table table, Column column) {
        return Rule.first(masks, qualified(table, column));
    }

    boolean hides(Table table, Column column) {
        return !sends(table, column) || mask(table, column).isPresent();
    }

    /** Whether different values of the column are still different in a record. */
    boolean tellsApart(Table table, Column column) {
        return sends(table, column)
                && mask(table, column)
                        .map(mask -> mask.kind() == Mask.Kind.HASH)
                        .orElse(true);
    }

    boolean sendsDeltas(Table table, Column column) {
        return deltaColumns.matches(qualified(table, column));
    }

    Optional<FieldType> type(Table table, Column column) {
        return Rule.first(types, qualified(table, column));
    }

    boolean hasCustomKey(Table table) {
        return Rule.first(keys, table.name()).isPresent();
    }

    /** The columns of the record key. It refuses one that would leak a hidden value or make different rows one. */
    List<Column> key(Table table) {
        List<Column> key =
                Rule.first(keys, table.name()).map(names -> find(table, names)).orElseGet(table::key);
        for (Column column : key) {
            if (!tellsApart(table, column)) {
                throw new RowtailException(("Column %s is part of the record key, so it cannot be left out, masked or "
                                + "truncated. Send it, hash it, or choose another key with %s.")
                        .formatted(qualified(table, column), Settings.KEY_COLUMNS));
            }
        }
        return key;
    }

    private static List<Column> find(Table table, NamePatterns names) {
        Set<Column> found = new LinkedHashSet<>();
        for (Pattern name : names.patterns()) {
            List<Column> matching = table.columns().stream()
                    .filter(column -> NamePatterns.matches(name, column.name()))
                    .toList();
            if (matching.isEmpty()) {
                throw new RowtailException(
                        "Table %s has no column '%s'. Correct %s.".formatted(table.name(), name, Settings.KEY_COLUMNS));
            }
            found.addAll(matching);
        }
        return List.copyOf(found);
    }

    private static boolean admits(NamePatterns included, NamePatterns excluded, String name) {
        return (included.isEmpty() || included.matches(name)) && !excluded.matches(name);
    }
}
