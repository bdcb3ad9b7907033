package io.rowtail.selection;

import io.rowtail.RowtailException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/** What a setting asks for the tables or columns that it names. */
public record Rule<T>(NamePatterns names, T value) {
    private static final Pattern SEMICOLON = Pattern.compile(";");

    /** Reads {@code names:value;names:value}. */
    public static <T> List<Rule<T>> parseAll(String text, String example, Function<String, T> parser) {
        return SEMICOLON
                .splitAsStream(text)
                .filter(entry -> !entry.isBlank())
                .map(entry -> {
                    int colon = entry.lastIndexOf(':');
                    String value = entry.substring(colon + 1).strip();
                    if (colon < 0
                            || value.isEmpty()
                            || entry.substring(0, colon).isBlank()) {
                        throw new RowtailException("'%s' is not of the form %s.".formatted(entry.strip(), example));
                    }
                    return new Rule<>(NamePatterns.parse(entry.substring(0, colon)), parser.apply(value));
                })
                .toList();
    }

    public static <T> Optional<T> first(List<Rule<T>> rules, String name) {
        return rules.stream()
                .filter(rule -> rule.names.matches(name))
                .map(Rule::value)
                .findFirst();
    }
}
