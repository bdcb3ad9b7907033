package io.rowtail.selection;

import io.rowtail.RowtailException;
import io.rowtail.support.Sql;
import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * A list in Debezium's form: comma-separated regular expressions that must match a whole name, in any letter case.
 * A name can also be given as it is spelled ({@code a$1}), and after SQLite's name for the schema, {@code main}.
 */
public record NamePatterns(List<Pattern> patterns) {
    private static final Pattern COMMA = Pattern.compile("(?<!\\\\),(?![^{]*})");
    // Other patterns are not tried on the qualified name, where "m.*" would match every table.
    private static final Pattern QUALIFIED = Pattern.compile("(?i)[(^]*(main|\\(?\\.[*+]\\)?)\\\\?\\.");
    private static final Pattern OPERATOR = Pattern.compile("[\\\\\\[({*+?|^]");
    /** Such as {@code public.user.*}, but not {@code user.*}. */
    private static final Pattern PREFIXED = Pattern.compile("\\^?\\w+(\\\\\\.|\\.\\w)");

    private static final Pattern PARENTHESES = Pattern.compile("(?s)\\((.*)\\)");

    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:x(\\p{XDigit}{2})|(\\W))");
    private static final Pattern SPECIAL = Pattern.compile("[\\x00-\\xa0&&\\W]");

    public static NamePatterns parse(String list) {
        List<Pattern> patterns = COMMA.splitAsStream(list)
                .map(String::strip)
                .filter(text -> !text.isEmpty())
                .map(NamePatterns::compile)
                .toList();
        if (patterns.isEmpty() && !list.isBlank()) {
            throw new RowtailException("The list has commas but no name.");
        }
        return new NamePatterns(patterns);
    }

    public boolean isEmpty() {
        return patterns.isEmpty();
    }

    public boolean matches(String name) {
        return patterns.stream().anyMatch(pattern -> matches(pattern, name));
    }

    /** Whether the list spells this name out, rather than covering it with a wildcard. */
    boolean names(String name) {
        return patterns.stream().anyMatch(pattern -> spells(pattern, name));
    }

    /** The patterns that are this name itself, as SQLite compares names. Whatever admits data goes by these. */
    List<String> spellings(String name) {
        String folded = Sql.foldCase(name);
        return patterns.stream()
                .map(Pattern::pattern)
                .filter(text -> List.of(folded, "main." + folded).contains(Sql.foldCase(literal(text))))
                .toList();
    }

    /** As {@link #matches}, but a pattern without an operator is one name: {@code a.b} does not cover {@code a_b}. */
    boolean covers(String name) {
        return !spellings(name).isEmpty()
                || patterns.stream()
                        .anyMatch(pattern -> OPERATOR.matcher(ESCAPE.matcher(bare(pattern.pattern()))
                                                .replaceAll(""))
                                        .find()
                                && matches(pattern, name));
    }

    /** The pattern that spells a name out. It has nothing that a list or a terminal would take for anything else. */
    public static String quote(String name) {
        return SPECIAL.matcher(name)
                .replaceAll(sign -> "\\\\x%02x".formatted((int) sign.group().charAt(0)));
    }

    private static String literal(String pattern) {
        return ESCAPE.matcher(bare(pattern))
                .replaceAll(escape -> Matcher.quoteReplacement(
                        escape.group(1) == null
                                ? escape.group(2)
                                : Character.toString(Integer.parseInt(escape.group(1), 16))));
    }

    private static String bare(String text) {
        String inner = withoutParentheses(text);
        return inner.equals(text) ? text : bare(inner);
    }

    /** The patterns that match none of these names, but for those in parentheses, which need not. */
    List<String> unmatched(Collection<String> names) {
        return patterns.stream()
                .filter(pattern -> names.stream().noneMatch(name -> matches(pattern, name)))
                .map(Pattern::pattern)
                .filter(text -> !PARENTHESES.matcher(text).matches())
                .toList();
    }

    /** The unmatched patterns that are most likely mistakes: plain names, and those that start with one and a dot. */
    public List<String> unknown(Collection<String> names) {
        return unmatched(names).stream()
                .filter(text -> !OPERATOR.matcher(text.replace("\\.", ".")).find()
                        || PREFIXED.matcher(text).lookingAt())
                .toList();
    }

    static boolean matches(Pattern pattern, String name) {
        return spells(pattern, name)
                || pattern.matcher(new MeteredName(name, pattern)).matches()
                || (QUALIFIED.matcher(pattern.pattern()).lookingAt()
                        && pattern.matcher(new MeteredName("main." + name, pattern))
                                .matches());
    }

    private static boolean spells(Pattern pattern, String name) {
        String text = pattern.pattern().replace("\\.", ".");
        return spells(text, name) || spells(literal(pattern.pattern()), name);
    }

    static String withoutParentheses(String text) {
        Matcher inner = PARENTHESES.matcher(text);
        return inner.matches() ? inner.group(1) : text;
    }

    private static boolean spells(String text, String name) {
        return text.equalsIgnoreCase(name) || text.equalsIgnoreCase("main." + name);
    }

    private static Pattern compile(String text) {
        try {
            return Pattern.compile(text, Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE | Pattern.DOTALL);
        } catch (PatternSyntaxException e) {
            throw new RowtailException("'%s' is not a regular expression: %s.".formatted(text, e.getDescription()), e);
        }
    }
}
