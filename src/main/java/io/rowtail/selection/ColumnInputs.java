package io.rowtail.selection;

import io.rowtail.schema.SqlTokens;
import io.rowtail.support.Sql;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;

/** The columns that a table's statement declares, and what the generated ones are computed from. In folded case. */
final class ColumnInputs {
    private static final Set<String> CONSTRAINTS = Set.of("constraint", "primary", "unique", "check", "foreign");

    /** For each column, the words in the parentheses after its AS. */
    private final Map<String, Set<String>> words = new HashMap<>();

    ColumnInputs(String createTable) {
        Set<String> expression = new HashSet<>();
        String previous = "";
        boolean inExpression = false;
        int depth = 0;
        for (MatchResult match : SqlTokens.of(createTable)) {
            String token = Sql.foldCase(match.group());
            if (depth == 1) {
                inExpression = previous.equals("as");
                if (previous.equals("(") || previous.equals(",")) {
                    expression = new HashSet<>();
                    if (!CONSTRAINTS.contains(token)) {
                        words.put(SqlTokens.unquote(token), expression);
                    }
                }
            } else if (inExpression && !token.startsWith("'")) {
                expression.add(SqlTokens.unquote(token));
            }
            depth += token.equals("(") ? 1 : token.equals(")") ? -1 : 0;
            previous = token;
        }
    }

    /** With those that are computed as they are read. */
    Set<String> columns() {
        return new HashSet<>(words.keySet());
    }

    /** The names that a column's value depends on, also through other generated columns. */
    Set<String> of(String column) {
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
