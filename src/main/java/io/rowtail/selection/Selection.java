package io.rowtail.selection;

import io.rowtail.RowtailException;
import io.rowtail.diff.Row;
import io.rowtail.schema.Column;
import io.rowtail.schema.ColumnName;
import io.rowtail.schema.Table;
import io.rowtail.support.Names;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the settings say about each table and column: whether it is sent, under which key and with which mask. The
 * settings are one {@link HidingLayer}, and may lie under others that are imposed.
 */
public final class Selection {
    public static final String TABLE_INCLUDE = "table.include.list";
    public static final String TABLE_EXCLUDE = "table.exclude.list";
    public static final String COLUMN_INCLUDE = "column.include.list";
    public static final String COLUMN_EXCLUDE = "column.exclude.list";
    public static final String KEY_COLUMNS = "message.key.columns";
    public static final String COPY_ALLOW = "copy.allow.list";
    public static final String SKIP_UNCHANGED = "skip.messages.without.change";

    private static final String CONTENT_SUFFIX = "_content";

    private static final Pattern FILTER = Pattern.compile("(?s)"
            + "(?!table\\.ignore\\.builtin|column\\.propagate\\.|column\\.types$|field\\.name\\.adjustment\\.mode$)\\W*"
            + "(((col|tab|field)[a-z]*[._ -]|snapshot\\.(select|include)\\.|mask[a-z]*[._ -]).*|filters|rows?[._ -]?filter.*"
            + "|(in|ex)clude[a-z]*[._ -](list|tables?|columns?).*|(black|white)list"
            // With a slip in the first word, or in the second of a row filter.
            + "|(?!database|schema)[a-z]+[._ -]((in|ex)clude[._ -]list|(mask|truncate)[._ -].*)"
            + "|[a-z]{2,4}[._ -]filter[._ -].*|rows?[._ -].*)");

    private final boolean hasNoRows;
    private final boolean skipsUnchanged;
    private final String keyRules;
    private final List<Rule<NamePatterns>> keys;
    private final HidingLayer own;
    /** Those that hide anything, the outermost first. */
    private final List<HidingLayer> layers = new ArrayList<>();

    /**
     * Reads the settings that are named above or are {@link Mask}s, and passes over any others. A stream with this
     * selection approves the names that it first finds, and keeps no record of that.
     */
    public Selection(Map<String, String> settings) {
        this(settings, null, null);
    }

    /** The imposed selection hides first, and the settings can only hide more. */
    public Selection(Map<String, String> settings, @Nullable Selection imposed, @Nullable ApprovalScope scope) {
        hasNoRows = false;
        skipsUnchanged =
                Boolean.parseBoolean(settings.getOrDefault(SKIP_UNCHANGED, "").strip());
        keyRules = settings.getOrDefault(KEY_COLUMNS, "");
        keys = parseKeys(keyRules);
        own = new HidingLayer(settings, this::keyColumns, scope);
        if (imposed != null) {
            layers.addAll(imposed.layers);
        }
        if (own.hidesAnything()) {
            layers.add(own);
        }
    }

    private Selection(Selection whole) {
        hasNoRows = true;
        skipsUnchanged = whole.skipsUnchanged;
        keyRules = whole.keyRules;
        keys = whole.keys;
        own = whole.own;
        layers.addAll(whole.layers);
    }

    /** The same with a filter on every table that no row meets, so that a stream deletes all that it has sent. */
    public Selection withoutRows() {
        return new Selection(this);
    }

    public boolean filtersRows() {
        return hasNoRows || layers.stream().anyMatch(HidingLayer::hasFilters);
    }

    /** Whether the constructor reads this setting. */
    public static boolean isSetting(String key) {
        return Mask.isSetting(key)
                || RowFilter.isSetting(key)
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

    /** Whether a name in lower case is that of a setting which holds data back, here or in Debezium, or is close to one. */
    public static boolean looksLikeFilter(String key) {
        return FILTER.matcher(key).matches();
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
        return Names.digest(new TreeMap<>(settings).toString());
    }

    /** The same without what a replica can follow a change of: {@value #COPY_ALLOW}, and which row filters there are. */
    public static String digestOfHiding(Map<String, String> settings) {
        Map<String, String> hiding = new TreeMap<>(settings);
        hiding.remove(COPY_ALLOW);
        if (hiding.keySet().removeIf(RowFilter::isSetting)) {
            hiding.put(RowFilter.PREFIX, ""); // A replica that hides nothing stores its virtual tables in another way.
        }
        return digest(hiding);
    }

    public static String qualified(Table table, Column column) {
        return table.name() + "." + column.name();
    }

    /** Whether any table, column or row could be left out or masked. */
    public boolean hidesAnything() {
        return hasNoRows || !layers.isEmpty();
    }

    List<HidingLayer> layers() {
        return layers;
    }

    /**
     * Approves the names that the databases have now, in each layer whose contract has none yet. Call it before a stream
     * records or reads anything.
     *
     * @param legacyNotes those that an earlier release kept for the stream, whose names are approved instead
     * @param withheld is not approved, so that a contract which has gone missing lets none of it out
     * @throws RowtailException if a pattern matches nothing, as its column may have been renamed
     */
    public void establish(Collection<String> legacyNotes, WithheldNote withheld) {
        layers.forEach(layer -> layer.establish(legacyNotes, withheld));
    }

    public boolean captures(Table table) {
        return own.captures(table) && layers.stream().allMatch(layer -> layer.captures(table));
    }

    /** Whether rows have the column, masked or not. */
    public boolean sends(Table table, Column column) {
        return layers.stream()
                .allMatch(layer -> layer.listsAdmit(table.name()) && layer.listsAdmit(ColumnName.of(table, column)));
    }

    public Optional<Mask> mask(Table table, Column column) {
        return layers.stream()
                .flatMap(layer -> layer.mask(ColumnName.of(table, column)).stream())
                .reduce(Mask::andThen);
    }

    /** Whether different values of the column are still different in a record. */
    public boolean tellsApart(Table table, Column column) {
        return sends(table, column) && mask(table, column).stream().allMatch(mask -> mask.kind() == Mask.Kind.HASH);
    }

    /** The tables that have a row filter, in folded case. */
    public Set<String> filteredTables() {
        return layers.stream().flatMap(layer -> layer.filters.keySet().stream()).collect(Collectors.toSet());
    }

    /** That of any other table. */
    public RowFilter usualFilter() {
        return hasNoRows ? RowFilter.NO_ROW : RowFilter.NONE;
    }

    /** Differs if the filters do, and is empty without any. */
    public String describeFilters() {
        return filteredTables().stream()
                        .sorted()
                        .map(table -> table + filter(table))
                        .collect(Collectors.joining())
                + String.join("", usualFilter().own());
    }

    public RowFilter filter(String table) {
        List<String> imposed = layers.stream()
                .filter(this::isImposed)
                .flatMap(layer -> layer.filters(table).stream())
                .toList();
        return new RowFilter(imposed, hasNoRows ? usualFilter().own() : own.filters(table));
    }

    boolean isImposed(HidingLayer layer) {
        return !layer.equals(own);
    }

    /** Tests a table's rows against the filters of a selection that is all the operator's. It throws if one fails. */
    public Predicate<Row> admitsRows(Table table, Charset encoding) {
        RowTests tests = new RowTests(table, this, encoding, column -> true);
        return row -> tests.isInside(row, FilterChange.NONE);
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
                throw new RowtailException(hiddenKey(ColumnName.of(table, column)));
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
        return ("Column %s is part of the record key, so it cannot be left out, masked or truncated. Hash it, or send "
                        + "it if it is no secret. A connector can also take another key from %s.")
                .formatted(column.qualified(), KEY_COLUMNS);
    }

    /** Whether the include list spells the table's name out. */
    public boolean asksFor(String table) {
        return own.asksFor(table);
    }

    /**
     * A full-text table and its content table are the same rows under other column names. This says why one of them
     * cannot be sent whole, if the settings hide part of the other.
     */
    Optional<String> otherNameProblem(Table table, List<Table> all) {
        return all.stream()
                .filter(other -> other.shadow()
                        && (other.name().equalsIgnoreCase(table.name() + CONTENT_SUFFIX)
                                || table.name().equalsIgnoreCase(other.name() + CONTENT_SUFFIX)))
                .filter(other -> layers.stream()
                        .anyMatch(layer -> layer.namesAsHidden(other)
                                && !layer.namesAsHidden(table)
                                && !layer.allowsExactly(table.name())))
                .findAny()
                .map(other -> ("Table %1$s has the rows of %2$s under other column names, and would show what the "
                                + "settings hide there. Hide the same columns of %1$s, or leave it out.")
                        .formatted(table.name(), other.name()));
    }

    /** Whether to leave out an update if all that it changes is hidden. */
    boolean skipsUnchanged() {
        return skipsUnchanged;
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
}
