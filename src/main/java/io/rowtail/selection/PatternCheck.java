package io.rowtail.selection;

import static java.util.stream.Collectors.joining;

import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Says why patterns match nothing in a database. Parentheses mark a name that is yet to be created. They are
 * advised, and accepted, only where no other cause can be found, since a pattern that can never match hides nothing.
 */
final class PatternCheck {
    private static final Pattern SCHEMA =
            Pattern.compile("(?s)\\^?(?!(?i)main\\\\?\\.)(\\w+)(?:\\\\\\.|\\.(?![*+?]))(.+)");
    private static final Pattern PLAIN = Pattern.compile("\\w+(\\.\\w+)*");
    private static final Pattern LIST_SEPARATOR = Pattern.compile("[;\\s]+");
    private static final Pattern NAME_SEPARATOR = Pattern.compile("::?|/|->");
    private static final Pattern QUOTES = Pattern.compile("[\"'`\\[\\]]");

    private final List<Table> tables;
    private final Map<String, String> others;
    private final Selection selection;
    private final List<String> tableNames;
    private final List<String> columnNames;

    PatternCheck(List<Table> tables, Map<String, String> others, Selection selection) {
        this.tables = tables;
        this.others = others;
        this.selection = selection;
        tableNames = tables.stream().map(Table::name).toList();
        columnNames = tables.stream()
                .flatMap(table -> table.columns().stream().map(column -> Selection.qualified(table, column)))
                .toList();
    }

    List<String> ofTables(NamePatterns patterns) {
        return problems(patterns, false, patterns.unknown(tableNames));
    }

    List<String> ofColumns(NamePatterns patterns) {
        return problems(patterns, true, patterns.unknown(columnNames));
    }

    /** Here even a wildcard has to match something. */
    List<String> ofHiddenColumns(NamePatterns patterns) {
        return problems(patterns, true, patterns.unmatched(columnNames));
    }

    /** A table without a rule's columns keeps its primary key, but some table has to have them. */
    List<String> ofKey(Rule<NamePatterns> rule) {
        List<String> problems = new ArrayList<>(ofTables(rule.names()));
        List<String> columns = tables.stream()
                .filter(table -> rule.names().matches(table.name()))
                .flatMap(table -> table.columns().stream().map(Column::name))
                .toList();
        if (!columns.isEmpty()) {
            rule.value()
                    .unmatched(columns)
                    .forEach(name -> problems.add("The rule's tables have no column '%s'.".formatted(name)));
        }
        return problems;
    }

    private List<String> problems(NamePatterns patterns, boolean ofColumns, List<String> refused) {
        List<String> problems = new ArrayList<>();
        for (Pattern pattern : patterns.patterns()) {
            if (!matchesAny(pattern, ofColumns ? columnNames : tableNames)) {
                String text = pattern.pattern();
                cause(NamePatterns.withoutParentheses(text), ofColumns)
                        .or(() -> Optional.of(absence(text, ofColumns)).filter(unused -> refused.contains(text)))
                        .ifPresent(cause -> problems.add(
                                "There is no %s '%s'. %s".formatted(ofColumns ? "column" : "table", text, cause)));
            }
        }
        return problems;
    }

    private Optional<String> cause(String text, boolean ofColumns) {
        List<String> names = ofColumns ? columnNames : tableNames;
        String plain = text.replace("\\.", ".");
        Matcher schema = SCHEMA.matcher(text);
        List<String> parts = List.of(LIST_SEPARATOR.split(plain.strip(), -1));
        String unquoted = QUOTES.matcher(plain).replaceAll("");
        String dotted = NAME_SEPARATOR.matcher(unquoted).replaceAll(".");
        for (Map.Entry<String, String> other : others.entrySet()) {
            if (tableOf(plain, ofColumns).equalsIgnoreCase(other.getKey())) {
                return Optional.of(other.getValue());
            }
        }
        if (schema.matches() && !has(tableNames, schema.group(1))) {
            String rest = schema.group(2);
            boolean hasTooManyParts = PLAIN.matcher(plain).matches() && (!ofColumns || rest.contains("."));
            if (hasTooManyParts || ((!ofColumns || rest.contains(".")) && finds(rest, names))) {
                return Optional.of("SQLite has no schema '%s'. Write %s.".formatted(schema.group(1), rest));
            }
        }
        if (parts.size() > 1 && (plain.contains(";") || parts.stream().anyMatch(part -> has(names, part)))) {
            return Optional.of("Separate names with commas.");
        }
        if (!dotted.equals(plain) && has(names, dotted)) {
            return Optional.of("Write %s.".formatted(dotted));
        }
        if (!ofColumns && has(columnNames, plain)) {
            return Optional.of("That is a column, and this setting takes tables.");
        }
        if (ofColumns && PLAIN.matcher(plain).matches() && !plain.contains(".")) {
            return Optional.of("Write a column as table.column.");
        }
        return Optional.empty();
    }

    /** Lists the columns that might be meant, unless that would name a hidden one. */
    private String absence(String text, boolean ofColumns) {
        String plain = text.replace("\\.", ".");
        String columns = tables.stream()
                .filter(table -> ofColumns && table.name().equalsIgnoreCase(tableOf(plain, true)))
                .filter(table -> table.columns().stream().allMatch(column -> selection.sends(table, column)))
                .flatMap(table -> table.columns().stream().map(Column::name))
                .distinct()
                .collect(joining(", "));
        return ("%sCheck the spelling. If it has been renamed, give its new name. Only if it is yet to be created, put "
                        + "it in parentheses.")
                .formatted(columns.isEmpty() ? "" : "That table has %s. ".formatted(columns));
    }

    private static String tableOf(String name, boolean isColumn) {
        String local = name.replaceFirst("(?i)^main\\.", "");
        return isColumn && local.contains(".") ? local.substring(0, local.indexOf('.')) : local;
    }

    private static boolean has(Collection<String> names, String name) {
        return names.stream().anyMatch(name::equalsIgnoreCase);
    }

    private static boolean finds(String text, Collection<String> names) {
        try {
            return matchesAny(Pattern.compile(text, Pattern.CASE_INSENSITIVE), names);
        } catch (IllegalArgumentException notWhole) {
            return false;
        }
    }

    private static boolean matchesAny(Pattern pattern, Collection<String> names) {
        return names.stream().anyMatch(name -> NamePatterns.matches(pattern, name));
    }
}
