package io.rowtail.connect;

import io.rowtail.RowtailException;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * A list in Debezium's form: comma-separated regular expressions that must match a whole name, in any letter case.
 * A name can also be given as it is spelled ({@code a$1}), and after SQLite's name for the schema, {@code main}.
 */
record NamePatterns(List<Pattern> patterns) {
    private static final Pattern COMMA = Pattern.compile("(?<!\\\\),(?![^{]*})");
    // Other patterns are not tried on the qualified name, where "m.*" would match every table.
    private static final Pattern QUALIFIED = Pattern.compile("(?i)\\^?(main|\\(?\\.[*+]\\)?)\\\\?\\.");
    private static final Pattern OPERATOR = Pattern.compile("[\\\\\\[({*+?|^]");

    static NamePatterns parse(String list) {
        return new NamePatterns(COMMA.splitAsStream(list)
                .map(String::strip)
                .filter(text -> !text.isEmpty())
                .map(NamePatterns::compile)
                .toList());
    }

    boolean isEmpty() {
        return patterns.isEmpty();
    }

    boolean matches(String name) {
        return patterns.stream().anyMatch(pattern -> matches(pattern, name));
    }

    /** Whether the list spells this name out, rather than covering it with a wildcard. */
    boolean names(String name) {
        return patterns.stream().anyMatch(pattern -> spells(pattern, name));
    }

    /** The plain names in the list that are none of these: most likely typing mistakes. */
    List<String> unknown(Collection<String> names) {
        return patterns.stream()
                .filter(pattern -> !OPERATOR.matcher(spelling(pattern)).find())
                .filter(pattern -> names.stream().noneMatch(name -> matches(pattern, name)))
                .map(Pattern::pattern)
                .toList();
    }

    static boolean matches(Pattern pattern, String name) {
        return spells(pattern, name)
                || pattern.matcher(name).matches()
                || (QUALIFIED.matcher(pattern.pattern()).lookingAt()
                        && pattern.matcher("main." + name).matches());
    }

    private static boolean spells(Pattern pattern, String name) {
        String spelling = spelling(pattern);
        return spelling.equalsIgnoreCase(name) || spelling.equalsIgnoreCase("main." + name);
    }

    private static String spelling(Pattern pattern) {
        return pattern.pattern().replace("\\.", ".");
    }

    private static Pattern compile(String text) {
        try {
            return Pattern.compile(text, Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE | Pattern.DOTALL);
        } catch (PatternSyntaxException e) {
            throw new RowtailException("'%s' is not a regular expression: %s.".formatted(text, e.getDescription()), e);
        }
    }
}
