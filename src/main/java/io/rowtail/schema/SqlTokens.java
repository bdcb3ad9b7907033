package io.rowtail.schema;

import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Splits a stored statement into words, quoted texts and single signs, for what no PRAGMA tells. */
public final class SqlTokens {
    private static final Pattern TOKEN = Pattern.compile(
            "--[^\\n]*|/\\*.*?\\*/|(?:'[^']*+')++|(?:\"[^\"]*+\")++|(?:`[^`]*+`)++|\\[[^]]*]|[\\w$\\P{ASCII}]+|\\S",
            Pattern.DOTALL);

    private SqlTokens() {}

    /** Comments are left out. */
    public static List<MatchResult> of(String sql) {
        return TOKEN.matcher(sql)
                .results()
                .filter(token ->
                        !token.group().startsWith("--") && !token.group().startsWith("/*"))
                .toList();
    }

    /** Whether one of the statement's tokens is this name, with or without quotes. */
    static boolean mentions(String sql, String name) {
        return of(sql).stream().anyMatch(token -> unquote(token.group()).equalsIgnoreCase(name));
    }

    public static String unquote(String token) {
        if (token.length() < 2 || "'\"`[".indexOf(token.charAt(0)) < 0) {
            return token;
        }
        String quote = token.substring(0, 1);
        String inner = token.substring(1, token.length() - 1);
        return quote.equals("[") ? inner : inner.replace(quote + quote, quote);
    }
}
