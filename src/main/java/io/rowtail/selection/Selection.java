package io.rowtail.selection;

import io.rowtail.RowtailException;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.TableHistory.ColumnName;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the settings say about each table and column: whether it is sent, under which key and with which mask. */
public final class Selection {
    public static final String TABLE_INCLUDE = "table.include.list";
    public static final String TABLE_EXCLUDE = "table.exclude.list";
    public static final String COLUMN_INCLUDE = "column.include.list";
    public static final String COLUMN_EXCLUDE = "column.exclude.list";
    public static final String KEY_COLUMNS = "message.key.columns";
    public static final String COPY_ALLOW = "copy.allow.list";
    public static final String SKIP_UNCHANGED = "skip.messages.without.change";

    private static final String CONTENT_SUFFIX = "_content";

    private final NamePatterns includedTables;
    private final NamePatterns excludedTables;
    private final NamePatterns includedColumns;
    private final NamePatterns excludedColumns;
    private final NamePatterns allowedCopies;
    private final boolean skipsUnchanged;
    private final String keyRules;
    private final List<Rule<NamePatterns>> keys;
    private final List<Rule<Mask>> masks;
    /** What is hidden whatever these settings say. */
    private final @Nullable Selection imposed;

    /** Reads the settings that are named above or are {@link Mask}s, and passes over any others. */
    public Selection(Map<String, String> settings) {
        this(settings, null);
    }

    /** The imposed selection hides first, and the settings can only hide more. */
    public Selection(Map<String, String> settings, @Nullable Selection imposed) {
        this.imposed = imposed != null && imposed.hidesAnything() ? imposed : null;
        includedTables = NamePatterns.parse(settings.getOrDefault(TABLE_INCLUDE, ""));
        excludedTables = NamePatterns.parse(settings.getOrDefault(TABLE_EXCLUDE, ""));
        includedColumns = NamePatterns.parse(settings.getOrDefault(COLUMN_INCLUDE, ""));
        excludedColumns = NamePatterns.parse(settings.getOrDefault(COLUMN_EXCLUDE, ""));
        allowedCopies = NamePatterns.parse(settings.getOrDefault(COPY_ALLOW, ""));
        skipsUnchanged =
                Boolean.parseBoolean(settings.getOrDefault(SKIP_UNCHANGED, "").strip());
        keyRules = settings.getOrDefault(KEY_COLUMNS, "");
        keys = parseKeys(keyRules);
        masks = settings.entrySet().stream()
                .filter(setting -> Mask.isSetting(setting.getKey()))
                .sorted(Map.Entry.comparingByKey())
                .map(setting -> new Rule<>(NamePatterns.parse(setting.getValue()), Mask.parse(setting.getKey())))
                .sorted(Comparator.comparing(Rule::value, Mask.STRONGEST_FIRST))
                .toList();
    }

    /** Whether the constructor reads this setting. */
    public static boolean isSetting(String key) {
        return Mask.isSetting(key)
                || List.of(
                                TABLE_INCLUDE,
                                TABLE_EXCLUDE,
                                COLUMN_INCLUDE,
                                COLUMN_EXCLUDE,
                                KEY_COLUMNS,
                                COPY_ALLOW,
                                SKIP_UNCHANGED)
                        .contains(key);
    }

    /** Those of a connector's settings that the constructor reads. */
    public static Map<String, String> among(Map<String, String> settings) {
        Map<String, String> own = new TreeMap<>(settings);
        own.keySet().removeIf(key -> !isSetting(key));
        return own;
    }

    public static List<Rule<NamePatterns>> parseKeys(String text) {
        return Rule.parseAll(text, "table:column,column", NamePatterns::parse);
    }

    /** Tells settings apart without showing them, as a mask's name has its salt. */
    public static String digest(Map<String, String> settings) {
        return UUID.nameUUIDFromBytes(new TreeMap<>(settings).toString().getBytes(StandardCharsets.UTF_8))
                .toString();
    }

    public static String qualified(Table table, Column column) {
        return table.name() + "." + column.name();
    }

    /** Whether any table or column could be left out or masked. */
    public boolean hidesAnything() {
        return imposed != null || hidesByItself();
    }

    private boolean hidesByItself() {
        return !(includedTables.isEmpty()
                && excludedTables.isEmpty()
                && includedColumns.isEmpty()
                && excludedColumns.isEmpty()
                && masks.isEmpty());
    }

    public boolean captures(Table table) {
        return (table.shadow() ? asksFor(table.name()) : captures(table.name()))
                && (imposed == null || imposed.captures(table));
    }

    /** Whether rows have the column, masked or not. */
    public boolean sends(Table table, Column column) {
        return sends(new ColumnName(table.name(), column.name()));
    }

    public Optional<Mask> mask(Table table, Column column) {
        return mask(new ColumnName(table.name(), column.name()));
    }

    /** Whether different values of the column are still different in a record. */
    public boolean tellsApart(Table table, Column column) {
        return tellsApart(new ColumnName(table.name(), column.name()));
    }

    /** The text of {@value #KEY_COLUMNS}. */
    public String keyRules() {
        return keyRules;
    }

    public boolean hasCustomKey(Table table) {
        return !customKey(table).isEmpty();
    }

    /** The columns of the record key. It refuses one that would leak a hidden value or make different rows one. */
    public List<Column> key(Table table) {
        for (Rule<NamePatterns> rule : keys) {
            for (Pattern name : rule.value().patterns()) {
                if (rule.names().names(table.name()) && matching(table, name).isEmpty()) {
                    throw new RowtailException(
                            "Table %s has no column '%s'. Correct %s.".formatted(table.name(), name, KEY_COLUMNS));
                }
            }
        }
        List<Column> key = keyColumns(table);
        for (Column column : key) {
            if (!tellsApart(table, column)) {
                throw new RowtailException(hiddenKey(new ColumnName(table.name(), column.name())));
            }
        }
        return key;
    }

    /** As {@link #key}, but refuses nothing. */
    List<Column> keyColumns(Table table) {
        List<Column> custom = customKey(table);
        return custom.isEmpty() ? table.key() : custom;
    }

    static String hiddenKey(ColumnName column) {
        return ("Column %s is part of the record key, so it cannot be left out, masked or truncated. Hash it, choose "
                        + "another key with %s, or send it if it is no secret.")
                .formatted(column.qualified(), KEY_COLUMNS);
    }

    boolean captures(String table) {
        return admits(includedTables, excludedTables, table) && (imposed == null || imposed.captures(table));
    }

    /** Whether the include list spells the table's name out. */
    public boolean asksFor(String table) {
        return includedTables.names(table);
    }

    boolean sends(ColumnName column) {
        return captures(column.table())
                && admits(includedColumns, excludedColumns, column.qualified())
                && (imposed == null || imposed.sends(column));
    }

    Optional<Mask> mask(ColumnName column) {
        Optional<Mask> own = Rule.first(masks, column.qualified());
        return imposedMask(column)
                .map(first -> own.map(first::andThen).orElse(first))
                .or(() -> own);
    }

    Optional<Mask> imposedMask(ColumnName column) {
        return imposed == null ? Optional.empty() : imposed.mask(column);
    }

    boolean hides(ColumnName column) {
        return !sends(column) || mask(column).isPresent();
    }

    /** Whether a setting picks the column out to hide it, rather than merely not including it. */
    boolean namesAsHidden(ColumnName column) {
        return excludedColumns.matches(column.qualified())
                || mask(column).isPresent()
                || (imposed != null && imposed.namesAsHidden(column));
    }

    /** Whether the exclude list spells the table's name out, or a setting picks out one of its columns. */
    boolean namesAsHidden(Table table) {
        return excludedTables.names(table.name())
                || (imposed != null && imposed.namesAsHidden(table))
                || table.columns().stream()
                        .anyMatch(column -> namesAsHidden(new ColumnName(table.name(), column.name())));
    }

    /**
     * A full-text table and its content table are the same rows under other column names. This refuses to send one of
     * them whole if the settings hide part of the other.
     */
    void checkOtherName(Table table, List<Table> all) {
        if (imposed != null) {
            imposed.checkOtherName(table, all);
        }
        for (Table other : all) {
            boolean hasSameRows = other.shadow()
                    && (other.name().equalsIgnoreCase(table.name() + CONTENT_SUFFIX)
                            || table.name().equalsIgnoreCase(other.name() + CONTENT_SUFFIX));
            if (hasSameRows && namesAsHidden(other) && !namesAsHidden(table) && !allowsCopy(table.name())) {
                throw new RowtailException(("Table %1$s has the rows of %2$s under other column names, and would show "
                                + "what the settings hide there. Hide the same columns of %1$s, or leave it out.")
                        .formatted(table.name(), other.name()));
            }
        }
    }

    boolean tellsApart(ColumnName column) {
        return sends(column)
                && mask(column).map(mask -> mask.kind() == Mask.Kind.HASH).orElse(true);
    }

    /** Whether to leave out an update if all that it changes is hidden. */
    boolean skipsUnchanged() {
        return skipsUnchanged;
    }

    boolean allowsCopy(String table) {
        return imposed == null
                ? allowedCopies.matches(table)
                : imposed.allowsCopy(table) && (allowedCopies.matches(table) || !hidesByItself());
    }

    boolean allowsCopy(ColumnName column) {
        return allowsCopy(column.qualified());
    }

    /** Allowing a copy of an excluded table does not show the columns that are hidden in their own right. */
    boolean isWaived(ColumnName origin, String table) {
        return allowsCopy(table) && !captures(origin.table()) && !namesAsHidden(origin);
    }

    /** The columns that any rule for the table names, in the order of the rules. */
    private List<Column> customKey(Table table) {
        return keys.stream()
                .filter(rule -> rule.names().matches(table.name()))
                .flatMap(rule -> rule.value().patterns().stream())
                .flatMap(name -> matching(table, name).stream())
                .distinct()
                .toList();
    }

    private static List<Column> matching(Table table, Pattern name) {
        return table.columns().stream()
                .filter(column -> NamePatterns.matches(name, column.name()))
                .toList();
    }

    private static boolean admits(NamePatterns included, NamePatterns excluded, String name) {
        return (included.isEmpty() || included.matches(name)) && !excluded.matches(name);
    }
}
