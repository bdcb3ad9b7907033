package io.rowtail.selection;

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

/** What the settings say about each table and column: whether it is sent, under which key and with which mask. */
public final class Selection {
    public static final String TABLE_INCLUDE = "table.include.list";
    public static final String TABLE_EXCLUDE = "table.exclude.list";
    public static final String COLUMN_INCLUDE = "column.include.list";
    public static final String COLUMN_EXCLUDE = "column.exclude.list";
    public static final String KEY_COLUMNS = "message.key.columns";

    private final NamePatterns includedTables;
    private final NamePatterns excludedTables;
    private final NamePatterns includedColumns;
    private final NamePatterns excludedColumns;
    private final List<Rule<NamePatterns>> keys;
    private final List<Rule<Mask>> masks;

    /** Reads the settings that are named above or are {@link Mask}s, and passes over any others. */
    public Selection(Map<String, String> settings) {
        includedTables = NamePatterns.parse(settings.getOrDefault(TABLE_INCLUDE, ""));
        excludedTables = NamePatterns.parse(settings.getOrDefault(TABLE_EXCLUDE, ""));
        includedColumns = NamePatterns.parse(settings.getOrDefault(COLUMN_INCLUDE, ""));
        excludedColumns = NamePatterns.parse(settings.getOrDefault(COLUMN_EXCLUDE, ""));
        keys = parseKeys(settings.getOrDefault(KEY_COLUMNS, ""));
        masks = settings.entrySet().stream()
                .filter(setting -> Mask.isSetting(setting.getKey()))
                .sorted(Map.Entry.comparingByKey())
                .map(setting -> new Rule<>(NamePatterns.parse(setting.getValue()), Mask.parse(setting.getKey())))
                .sorted(Comparator.comparing(rule -> rule.value().kind()))
                .toList();
    }

    public static List<Rule<NamePatterns>> parseKeys(String text) {
        return Rule.parseAll(text, "table:column,column", NamePatterns::parse);
    }

    public static String qualified(Table table, Column column) {
        return table.name() + "." + column.name();
    }

    public boolean captures(Table table) {
        if (table.shadow()) {
            return includedTables.names(table.name());
        }
        return admits(includedTables, excludedTables, table.name());
    }

    public boolean sends(Table table, Column column) {
        return admits(includedColumns, excludedColumns, qualified(table, column));
    }

    public Optional<Mask> mask(Table table, Column column) {
        return Rule.first(masks, qualified(table, column));
    }

    public boolean hides(Table table, Column column) {
        return !sends(table, column) || mask(table, column).isPresent();
    }

    /** Whether different values of the column are still different in a record. */
    public boolean tellsApart(Table table, Column column) {
        return sends(table, column)
                && mask(table, column)
                        .map(mask -> mask.kind() == Mask.Kind.HASH)
                        .orElse(true);
    }

    public boolean hasCustomKey(Table table) {
        return Rule.first(keys, table.name()).isPresent();
    }

    /** The columns of the record key. It refuses one that would leak a hidden value or make different rows one. */
    public List<Column> key(Table table) {
        List<Column> key =
                Rule.first(keys, table.name()).map(names -> find(table, names)).orElseGet(table::key);
        for (Column column : key) {
            if (!tellsApart(table, column)) {
                throw new RowtailException(("Column %s is part of the record key, so it cannot be left out, masked or "
                                + "truncated. Send it, hash it, or choose another key with %s.")
                        .formatted(qualified(table, column), KEY_COLUMNS));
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
                        "Table %s has no column '%s'. Correct %s.".formatted(table.name(), name, KEY_COLUMNS));
            }
            found.addAll(matching);
        }
        return List.copyOf(found);
    }

    private static boolean admits(NamePatterns included, NamePatterns excluded, String name) {
        return (included.isEmpty() || included.matches(name)) && !excluded.matches(name);
    }
}
