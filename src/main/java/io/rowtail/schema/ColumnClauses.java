package io.rowtail.schema;

import io.rowtail.support.Sql;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;

/** What a table's statement says of its columns, and no PRAGMA tells. Names are in folded case. */
public final class ColumnClauses {
    private static final Set<String> CONSTRAINTS = Set.of("constraint", "primary", "unique", "check", "foreign");

    /** For each column, the words in the parentheses after its AS. */
    private final Map<String, Set<String>> words = new HashMap<>();

    final Map<String, String> collations = new HashMap<>();
    boolean isStrict;

    private final StringBuilder withoutStored = new StringBuilder();

    public ColumnClauses(String createTable) {
        int copied = 0;
        int clauseStart = 0;
        String column = "";
        Set<String> expression = new HashSet<>();
        String previous = "";
        boolean inExpression = false;
        int depth = 0;
        List<MatchResult> tokens = SqlTokens.of(createTable);
        for (int i = 0; i < tokens.size(); i++) {
            MatchResult match = tokens.get(i);
            String token = Sql.foldCase(match.group());
            if (depth == 1) {
                if (token.equals("as")) {
                    boolean isSpelledOut = previous.equals("always")
                            && tokens.get(i - 2).group().equalsIgnoreCase("generated");
                    clauseStart = tokens.get(isSpelledOut ? i - 2 : i).start();
                } else if (inExpression && token.equals("stored")) {
                    withoutStored.append(createTable, copied, clauseStart).append(' ');
                    copied = match.end();
                }
                inExpression = previous.equals("as");
                if (previous.equals("(") || previous.equals(",")) {
                    column = SqlTokens.unquote(token);
                    expression = new HashSet<>();
                    if (!CONSTRAINTS.contains(token)) {
                        words.put(column, expression);
                    }
                } else if (previous.equals("collate")) {
                    collations.put(column, SqlTokens.unquote(token));
                }
            } else if (inExpression && !token.startsWith("'")) {
                expression.add(SqlTokens.unquote(token));
            }
            isStrict |= depth == 0 && !words.isEmpty() && token.equals("strict");
            depth += token.equals("(") ? 1 : token.equals(")") ? -1 : 0;
            previous = token;
        }
        withoutStored.append(createTable, copied, createTable.length());
    }

    /** The statement without each {@code [GENERATED ALWAYS] AS (...) STORED}. */
    public String withoutStoredExpressions() {
        return withoutStored.toString();
    }

    /** With those that are computed as they are read. */
    public Set<String> columns() {
        return new HashSet<>(words.keySet());
    }

    /** The names that a column's value depends on, also through other generated columns. */
    public Set<String> inputsOf(String column) {
        Set<String> found = new HashSet<>();
        Deque<String> open = new ArrayDeque<>(Set.of(Sql.foldCase(column)));
        while (!open.isEmpty()) {
            words.getOrDefault(open.remove(), Set.of()).stream()
                    .filter(found::add)
                    .forEach(open::add);
        }
        return found;
    }
}
