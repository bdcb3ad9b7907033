package io.rowtail.typing;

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
import org.jspecify.annotations.Nullable;

/** What {@code column.types} says. A name of plain words, which cannot match {@code table.column}, is a declared type. */
public record TypeRules(List<Rule<Target>> byName, List<Rule<Target>> byDeclaration) {
    public static final String SETTING = "column.types";

    /** A type, and any name that follows {@code as}, which the field then has in place of its column's. */
    public record Target(ColumnType type, @Nullable String field) {
        private static Target parse(String text) {
            String[] parts = text.split("(?i)\\s+as\\s+", 2);
            return new Target(ColumnType.parse(parts[0]), parts.length > 1 ? parts[1] : null);
        }
    }

    private static final Pattern WORDS = Pattern.compile("[\\w ]+|\\([\\w ]+\\)");
    private static final Pattern COMMA_AFTER_TYPE =
            Pattern.compile("(?<!\\(\\?):\\s*(\\w+\\s*(\\([^)]*\\))?(\\s+as\\s+\\w+)?)\\s*,");
    private static final Pattern SIZE = Pattern.compile("\\s*\\([^)]*\\)");

    public static TypeRules parse(String text) {
        Matcher comma = COMMA_AFTER_TYPE.matcher(text);
        if (comma.find()) {
            throw new RowtailException("There is a comma after '%s'. Separate the entries with a semicolon."
                    .formatted(comma.group(1).strip()));
        }
        List<Rule<Target>> rules = Rule.parseAll(text, "table.column:type", Target::parse);
        return new TypeRules(only(rules, false), only(rules, true));
    }

    /** A rule for the column's name goes before one for its declared type. */
    public Optional<Target> find(Table table, Column column) {
        return Rule.first(byName, Selection.qualified(table, column))
                .or(() -> Rule.first(byDeclaration, declaration(column)));
    }

    /** The declared type without its size, so that {@code datetime} also stands for {@code datetime(6)}. */
    public static String declaration(Column column) {
        return SIZE.matcher(column.declaredType()).replaceAll("");
    }

    private static List<Rule<Target>> only(List<Rule<Target>> rules, boolean declarations) {
        return rules.stream()
                .map(rule -> new Rule<>(
                        new NamePatterns(rule.names().patterns().stream()
                                .filter(name -> WORDS.matcher(name.pattern()).matches() == declarations)
                                .toList()),
                        rule.value()))
                .toList();
    }
}
