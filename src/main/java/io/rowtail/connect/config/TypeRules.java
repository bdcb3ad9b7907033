package io.rowtail.connect.config;

import io.rowtail.RowtailException;
import io.rowtail.mapping.ColumnType;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.Rule;
import io.rowtail.selection.Selection;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What {@code column.types} says. A name of plain words, which cannot match {@code table.column}, is a declared type. */
public record TypeRules(List<Rule<ColumnType>> byName, List<Rule<ColumnType>> byDeclaration) {
    private static final Pattern WORDS = Pattern.compile("[\\w ]+|\\([\\w ]+\\)");
    private static final Pattern COMMA_AFTER_TYPE = Pattern.compile("(?<!\\(\\?):\\s*(\\w+\\s*(\\([^)]*\\))?)\\s*,");
    private static final Pattern SIZE = Pattern.compile("\\s*\\([^)]*\\)");

    static TypeRules parse(String text) {
        Matcher comma = COMMA_AFTER_TYPE.matcher(text);
        if (comma.find()) {
            throw new RowtailException("There is a comma after '%s'. Separate the entries with a semicolon."
                    .formatted(comma.group(1).strip()));
        }
        List<Rule<ColumnType>> rules = Rule.parseAll(text, "table.column:type", ColumnType::parse);
        return new TypeRules(only(rules, false), only(rules, true));
    }

    /** A rule for the column's name goes before one for its declared type. */
    public Optional<ColumnType> find(Table table, Column column) {
        return Rule.first(byName, Selection.qualified(table, column))
                .or(() -> Rule.first(byDeclaration, declaration(column)));
    }

    /** The declared type without its size, so that {@code datetime} also stands for {@code datetime(6)}. */
    static String declaration(Column column) {
        return SIZE.matcher(column.declaredType()).replaceAll("");
    }

    private static List<Rule<ColumnType>> only(List<Rule<ColumnType>> rules, boolean declarations) {
        return rules.stream()
                .map(rule -> new Rule<>(
                        new NamePatterns(rule.names().patterns().stream()
                                .filter(name -> WORDS.matcher(name.pattern()).matches() == declarations)
                                .toList()),
                        rule.value()))
                .toList();
    }
}
