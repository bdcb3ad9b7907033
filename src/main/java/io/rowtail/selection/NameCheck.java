package io.rowtail.selection;

import io.rowtail.RowtailException;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds where settings do not fit the tables of some databases. */
public final class NameCheck {
    /** A mistake, and the setting that has to change. */
    public record Problem(String setting, String message) {}

    private NameCheck() {}

    /** The others are what else the databases have, such as views: for each name, why it cannot be captured. */
    public static List<Problem> problems(NameQuery query, List<Table> tables, Map<String, String> others) {
        Selection selection = new Selection(query.selection());
        PatternCheck patterns = new PatternCheck(tables, others, selection);
        List<Problem> problems = new ArrayList<>();
        for (NameQuery.Lookup lookup : query.lookups()) {
            find(lookup, patterns, tables).forEach(message -> problems.add(new Problem(lookup.setting(), message)));
        }
        for (Table table : tables) {
            if (query.checksKeys() && selection.captures(table)) {
                try {
                    selection.key(table);
                } catch (RowtailException e) {
                    problems.add(new Problem(
                            keyCulprit(query.selection(), selection, table), String.valueOf(e.getMessage())));
                }
            }
        }
        return problems;
    }

    private static List<String> find(NameQuery.Lookup lookup, PatternCheck patterns, List<Table> tables) {
        return switch (lookup.kind()) {
            case TABLES -> patterns.ofTables(NamePatterns.parse(lookup.text()));
            case COLUMNS -> patterns.ofColumns(NamePatterns.parse(lookup.text()));
            case HIDDEN_COLUMNS -> patterns.ofHiddenColumns(NamePatterns.parse(lookup.text()));
            case ROW_FILTER ->
                RowFilter.problem(lookup.setting(), lookup.text(), tables).stream()
                        .toList();
            case KEY_RULES ->
                Selection.parseKeys(lookup.text()).stream()
                        .flatMap(rule -> patterns.ofKey(rule).stream())
                        .toList();
        };
    }

    /** The setting to blame if a table's key is refused. */
    private static String keyCulprit(Map<String, String> settings, Selection selection, Table table) {
        Optional<Column> hidden = table.key().stream()
                .filter(column -> !selection.hasCustomKey(table) && !selection.tellsApart(table, column))
                .findFirst();
        if (hidden.isEmpty()) {
            return Selection.KEY_COLUMNS;
        }
        String column = Selection.qualified(table, hidden.get());
        return settings.keySet().stream()
                .filter(key -> Mask.isSetting(key) || key.equals(Selection.COLUMN_EXCLUDE))
                .filter(key ->
                        NamePatterns.parse(settings.getOrDefault(key, "")).matches(column))
                .findFirst()
                .orElse(Selection.COLUMN_INCLUDE);
    }
}
