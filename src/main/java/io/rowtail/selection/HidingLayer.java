package io.rowtail.selection;

import static io.rowtail.selection.Selection.COLUMN_EXCLUDE;
import static io.rowtail.selection.Selection.COLUMN_INCLUDE;
import static io.rowtail.selection.Selection.COPY_ALLOW;
import static io.rowtail.selection.Selection.TABLE_EXCLUDE;
import static io.rowtail.selection.Selection.TABLE_INCLUDE;

import io.rowtail.RowtailException;
import io.rowtail.schema.Column;
import io.rowtail.schema.ColumnName;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One party's table lists, column lists, masks, row filters and allowances: a consumer's own, or those that an agent imposes. */
final class HidingLayer {
    /** The expressions for each table, by its name in folded case. */
    final Map<String, List<String>> filters = new HashMap<>();

    private final NamePatterns includedTables;
    private final NamePatterns excludedTables;
    private final NamePatterns includedColumns;
    private final NamePatterns excludedColumns;
    private final NamePatterns allowedCopies;
    private final List<Rule<Mask>> masks;
    private final Function<Table, List<Column>> keys;
    /** Null if each stream approves the names that it first finds. */
    private final @Nullable ApprovalScope scope;

    /** @param keys gives a table's key by the same party's settings, so that no other can have a column admitted as one */
    HidingLayer(Map<String, String> settings, Function<Table, List<Column>> keys, @Nullable ApprovalScope scope) {
        this.keys = keys;
        this.scope = scope;
        includedTables = NamePatterns.parse(settings.getOrDefault(TABLE_INCLUDE, ""));
        excludedTables = NamePatterns.parse(settings.getOrDefault(TABLE_EXCLUDE, ""));
        includedColumns = NamePatterns.parse(settings.getOrDefault(COLUMN_INCLUDE, ""));
        excludedColumns = NamePatterns.parse(settings.getOrDefault(COLUMN_EXCLUDE, ""));
        allowedCopies = NamePatterns.parse(settings.getOrDefault(COPY_ALLOW, ""));
        new TreeMap<>(settings).forEach((setting, text) -> {
            if (RowFilter.isSetting(setting)) {
                RowFilter.check(setting, text);
                filters.computeIfAbsent(RowFilter.table(setting), table -> new ArrayList<>())
                        .add(text.strip());
            }
        });
        masks = settings.entrySet().stream()
                .filter(setting -> Mask.isSetting(setting.getKey()))
                .sorted(Map.Entry.comparingByKey())
                .map(setting -> new Rule<>(NamePatterns.parse(setting.getValue()), Mask.parse(setting.getKey())))
                .sorted(Comparator.comparing(Rule::value, Mask.STRONGEST_FIRST))
                .toList();
    }

    boolean hidesAnything() {
        return hasSecret()
                || hasFilters()
                || !(includedTables.isEmpty() && excludedTables.isEmpty() && masks.isEmpty());
    }

    boolean hasFilters() {
        return !filters.isEmpty();
    }

    List<String> filters(String table) {
        return filters.getOrDefault(Sql.foldCase(table), List.of());
    }

    /** A filter's table may have been renamed, and would then pass for one that needs none. */
    void refuseUnmatchedFilters(Set<String> tables) {
        for (String table : filters.keySet()) {
            if (!tables.contains(table)) {
                throw new RowtailException("%s%s names no table. If that has been renamed, give its new name."
                        .formatted(RowFilter.PREFIX, table));
            }
        }
    }

    void establish(Collection<String> legacyNotes, WithheldNote withheld) {
        if (scope != null) {
            scope.establish(this, legacyNotes, withheld);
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

    boolean captures(Table table) {
        return table.shadow() ? asksFor(table.name()) : listsAdmit(table.name());
    }

    boolean asksFor(String table) {
        return includedTables.names(table);
    }

    List<Column> key(Table table) {
        return keys.apply(table);
    }

    /** Whether the exclude list spells the table's name out, it has a row filter, or one of its columns is hidden. */
    boolean namesAsHidden(Table table) {
        return excludedTables.names(table.name())
                || !filters(table.name()).isEmpty()
                || table.columns().stream()
                        .map(column -> ColumnName.of(table, column))
                        .anyMatch(name -> excludedColumns.matches(name.qualified())
                                || mask(name).isPresent());
    }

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
        return mask(column).stream().anyMatch(mask -> mask.kind() != Mask.Kind.TRUNCATION);
    }

    Optional<Mask> mask(ColumnName column) {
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

    private static boolean admits(NamePatterns included, NamePatterns excluded, String name) {
        return (included.isEmpty() || included.matches(name)) && !excluded.matches(name);
    }
}
