package io.rowtail.selection;

import io.rowtail.RowtailException;
import io.rowtail.schema.Column;
import io.rowtail.schema.ColumnName;
import io.rowtail.schema.Table;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the settings say about each table and column: whether it is sent, under which key and with which mask. The
 * settings are one layer of hiding, and may lie under others that are imposed. The public methods answer for all layers.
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

    private static final Pattern FILTER = Pattern.compile("(?s)(?!table\\.ignore\\.builtin|column\\.propagate\\.)\\W*"
            + "(((col|tab|field)[a-z]*[._ -]|snapshot\\.(select|include)\\.|mask[a-z]*[._ -]).*|filters"
            + "|(in|ex)clude[a-z]*[._ -](list|tables?|columns?).*|(black|white)list)");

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

    private final @Nullable ApprovalScope scope;

    /**
     * Reads the settings that are named above or are {@link Mask}s, and passes over any others. A stream with this
     * selection approves the names that it first finds, and keeps no record of that.
     */
    public Selection(Map<String, String> settings) {
        this(settings, null, null);
    }

    /** The imposed selection hides first, and the settings can only hide more. */
    public Selection(Map<String, String> settings, @Nullable Selection imposed, @Nullable ApprovalScope scope) {
        this.imposed = imposed != null && imposed.hidesAnything() ? imposed : null;
        this.scope = scope;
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
        return UUID.nameUUIDFromBytes(new TreeMap<>(settings).toString().getBytes(StandardCharsets.UTF_8))
                .toString();
    }

    /** The same without {@value #COPY_ALLOW}, which a stream can follow a change of. */
    public static String digestOfHiding(Map<String, String> settings) {
        Map<String, String> hiding = new TreeMap<>(settings);
        hiding.remove(COPY_ALLOW);
        return digest(hiding);
    }

    public static String qualified(Table table, Column column) {
        return table.name() + "." + column.name();
    }

    /** Whether any table or column could be left out or masked. */
    public boolean hidesAnything() {
        return imposed != null || hidesByItself();
    }

    private boolean hidesByItself() {
        return hasSecret() || !(includedTables.isEmpty() && excludedTables.isEmpty() && masks.isEmpty());
    }

    /** Those that hide anything, the outermost first. */
    List<Selection> layers() {
        List<Selection> layers = imposed == null ? new ArrayList<>() : imposed.layers();
        if (hidesByItself()) {
            layers.add(this);
        }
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
        for (Selection layer : layers()) {
            if (layer.scope != null) {
                layer.scope.establish(layer, legacyNotes, withheld);
            }
        }
    }

    Approvals updateApprovals(Function<Optional<Approvals>, Approvals> edit) {
        return scope == null
                ? edit.apply(Optional.empty())
                : scope.contract().get().update(scope.section(), Approvals.class, edit);
    }

    /** @param withTables whether the excluded tables have to exist too */
    void refuseUnmatched(List<Table> tables, boolean withTables) {
        PatternCheck check = new PatternCheck(tables, Map.of(), new Selection(Map.of(COLUMN_EXCLUDE, ".*")));
        List<String> problems = new ArrayList<>(withTables ? check.ofTables(excludedTables) : List.of());
        secretPatterns().forEach(patterns -> problems.addAll(check.ofHiddenColumns(patterns)));
        if (!problems.isEmpty()) {
            throw new RowtailException("The settings would not hide what they name. " + String.join(" ", problems));
        }
    }

    public boolean captures(Table table) {
        return (table.shadow() ? asksFor(table.name()) : listsAdmit(table.name()))
                && (imposed == null || imposed.captures(table));
    }

    /** Whether rows have the column, masked or not. */
    public boolean sends(Table table, Column column) {
        return sends(ColumnName.of(table, column));
    }

    public Optional<Mask> mask(Table table, Column column) {
        return mask(ColumnName.of(table, column));
    }

    /** Whether different values of the column are still different in a record. */
    public boolean tellsApart(Table table, Column column) {
        return sends(table, column) && mask(table, column).stream().allMatch(mask -> mask.kind() == Mask.Kind.HASH);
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
        return ("Column %s is part of the record key, so it cannot be left out, masked or truncated. Hash it, choose "
                        + "another key with %s, or send it if it is no secret.")
                .formatted(column.qualified(), KEY_COLUMNS);
    }

    /** Whether the include list spells the table's name out. */
    public boolean asksFor(String table) {
        return includedTables.names(table);
    }

    private boolean sends(ColumnName column) {
        return listsAdmit(column.table()) && listsAdmit(column) && (imposed == null || imposed.sends(column));
    }

    private Optional<Mask> mask(ColumnName column) {
        return layers().stream()
                .flatMap(layer -> layer.ownMask(column).stream())
                .reduce(Mask::andThen);
    }

    /** Whether a setting picks the column out to hide it, rather than merely not including it. */
    private boolean namesAsHidden(ColumnName column) {
        return excludedColumns.matches(column.qualified()) || ownMask(column).isPresent();
    }

    /** Whether the exclude list spells the table's name out, or a setting picks out one of its columns. */
    private boolean namesAsHidden(Table table) {
        return excludedTables.names(table.name())
                || table.columns().stream().anyMatch(column -> namesAsHidden(ColumnName.of(table, column)));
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
                .filter(other -> layers().stream()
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

    // The rest answers for this layer alone.

    /** Whether it excludes, masks or hashes any column, so that new names need approval. */
    boolean hasSecret() {
        return !includedColumns.isEmpty() || secretPatterns().anyMatch(patterns -> !patterns.isEmpty());
    }

    private Stream<NamePatterns> secretPatterns() {
        return Stream.concat(
                Stream.of(excludedColumns),
                masks.stream()
                        .filter(rule -> rule.value().kind() != Mask.Kind.TRUNCATION)
                        .map(Rule::names));
    }

    boolean isSecret(ColumnName column) {
        return !listsAdmit(column) || masksAsSecret(column);
    }

    boolean masksAsSecret(ColumnName column) {
        return ownMask(column).stream().anyMatch(mask -> mask.kind() != Mask.Kind.TRUNCATION);
    }

    Optional<Mask> ownMask(ColumnName column) {
        return Rule.first(masks, column.qualified());
    }

    /** By the table lists. */
    boolean listsAdmit(String table) {
        return admits(includedTables, excludedTables, table);
    }

    /** By the column lists. */
    boolean listsAdmit(ColumnName column) {
        return admits(includedColumns, excludedColumns, column.qualified());
    }

    boolean excludes(String table) {
        return excludedTables.matches(table);
    }

    boolean includesExactly(String table) {
        return !includedTables.spellings(table).isEmpty();
    }

    boolean allows(ColumnName column) {
        return allows(column.table()) || allows(column.qualified());
    }

    boolean allows(String name) {
        return allowedCopies.covers(name);
    }

    boolean allowsExactly(String name) {
        return !allowedCopies.spellings(name).isEmpty();
    }

    /** The words of the settings that ask for exactly this column, each as {@code setting=pattern}. */
    Set<String> spellings(ColumnName column) {
        return Stream.concat(
                        allowedCopies.spellings(column.qualified()).stream().map(text -> COPY_ALLOW + "=" + text),
                        includedColumns.spellings(column.qualified()).stream().map(text -> COLUMN_INCLUDE + "=" + text))
                .collect(Collectors.toSet());
    }

    /** What the user has to write so that these patterns are allowed too. */
    String allowing(String patterns) {
        String setting = Stream.concat(allowedCopies.patterns().stream().map(Pattern::pattern), Stream.of(patterns))
                .collect(Collectors.joining(",", COPY_ALLOW + "=", ""));
        return scope == null ? setting : scope.advice().formatted(setting);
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
