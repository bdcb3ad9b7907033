package io.rowtail.schema;

import io.rowtail.support.Sql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.stream.IntStream;

/**
 * A change of a table's statement under which its stored rows and its indexes stay valid as they are. That is what
 * {@code ALTER TABLE} does without touching a row: it renames the table, its columns or what they refer to, and adds
 * columns at the end. A statement that differs in any other word is no alteration.
 */
public final class Alteration {
    private static final Set<String> CONSTRAINTS = Set.of("constraint", "primary", "unique", "check", "foreign");
    private static final Set<String> INDEXING = Set.of("primary", "unique");

    /** The tokens of {@code CREATE TABLE name(columns, constraints) options}, by part. */
    private record Parts(List<List<String>> columns, List<String> rest) {
        static Parts of(String sql) {
            List<String> tokens = tokens(sql);
            List<List<String>> columns = new ArrayList<>();
            int start = tokens.indexOf("(") + 1;
            for (int i = start, depth = 0; depth >= 0 && i < tokens.size(); i++) {
                String token = tokens.get(i);
                if (i == start && CONSTRAINTS.contains(Sql.foldCase(token))) {
                    break;
                }
                depth += token.equals("(") ? 1 : token.equals(")") ? -1 : 0;
                if (depth < 0 || (depth == 0 && token.equals(","))) {
                    columns.add(tokens.subList(start, i));
                    start = i + 1;
                }
            }
            return new Parts(columns, tokens.subList(start, tokens.size()));
        }
    }

    public final Table was;
    public final Table now;

    // Names are in folded case.
    private final Map<String, String> newNames = new HashMap<>();
    private final Set<String> columnsNow = new HashSet<>();

    private Alteration(Table was, Table now) {
        this.was = was;
        this.now = now;
    }

    public static Optional<Alteration> between(Table was, Table now) {
        Alteration alteration = new Alteration(was, now);
        return alteration.holds() ? Optional.of(alteration) : Optional.empty();
    }

    /** Whether an index that one statement made of the old table is the one that the other would make of the new. */
    public boolean keepsIndex(String before, String after) {
        return isRenamed(tokens(before), tokens(after));
    }

    /** Whether each stored row has the same values under the same names as before, and NULL under any new name. */
    public boolean onlyAddsNulls() {
        return was.name().equals(now.name())
                && IntStream.range(0, now.columns().size())
                        .allMatch(i -> i < was.columns().size()
                                ? now.columns().get(i).equals(was.columns().get(i))
                                : now.columns().get(i).defaultSql() == null);
    }

    private boolean holds() {
        if (was.isFullText() || now.isFullText() || was.kind() != now.kind()) {
            return false;
        }
        Parts old = Parts.of(was.sql());
        Parts fresh = Parts.of(now.sql());
        int kept = old.columns.size();
        if (kept == 0 || fresh.columns.size() < kept) {
            return false;
        }
        fresh.columns.forEach(column -> columnsNow.add(name(column.get(0))));
        for (int i = 0; i < kept; i++) {
            newNames.put(
                    name(old.columns.get(i).get(0)), name(fresh.columns.get(i).get(0)));
        }
        return IntStream.range(0, kept).allMatch(i -> isRenamed(afterName(old, i), afterName(fresh, i)))
                && isRenamed(old.rest, fresh.rest)
                && fresh.columns.stream()
                        .skip(kept)
                        .flatMap(List::stream)
                        .noneMatch(token -> INDEXING.contains(Sql.foldCase(token)))
                && IntStream.range(0, was.columns().size())
                        .allMatch(i ->
                                readsAlike(was.columns().get(i), now.columns().get(i)));
    }

    private static boolean readsAlike(Column one, Column other) {
        return one.affinity() == other.affinity() && Objects.equals(one.defaultSql(), other.defaultSql());
    }

    private boolean isRenamed(List<String> before, List<String> after) {
        return before.size() == after.size()
                && IntStream.range(0, before.size()).allMatch(i -> isRenamed(before, i, after.get(i)));
    }

    private boolean isRenamed(List<String> before, int index, String token) {
        String old = before.get(index);
        String previous = index == 0 ? "" : before.get(index - 1);
        String next = index + 1 == before.size() ? "" : before.get(index + 1);
        if (next.equals(".") || (previous.equalsIgnoreCase("ON") && next.equals("("))) {
            return token.equals(old) || name(token).equals(Sql.foldCase(now.name()));
        }
        String newName = next.equals("(") || previous.equalsIgnoreCase("COLLATE") ? null : newNames.get(name(old));
        if (newName == null) {
            return token.equals(old);
        }
        if (token.equals(old)) {
            // A word that was also a column's name, such as TEXT, stays. Not so one that now means another column.
            return newName.equals(name(old)) || !columnsNow.contains(name(old));
        }
        return !token.startsWith("'") && name(token).equals(newName);
    }

    private static List<String> afterName(Parts parts, int column) {
        List<String> tokens = parts.columns.get(column);
        return tokens.subList(1, tokens.size());
    }

    /** Without the table and the columns that a foreign key refers to, on which nothing stored depends. */
    private static List<String> tokens(String sql) {
        List<String> tokens = new ArrayList<>(
                SqlTokens.of(sql).stream().map(MatchResult::group).toList());
        for (int i = 0; i + 2 < tokens.size(); i++) {
            if (tokens.get(i).equalsIgnoreCase("REFERENCES")) {
                List<String> target = tokens.subList(i + 1, tokens.size());
                target.subList(0, target.get(1).equals("(") ? target.indexOf(")") + 1 : 1)
                        .clear();
            }
        }
        return tokens;
    }

    private static String name(String token) {
        return Sql.foldCase(SqlTokens.unquote(token));
    }
}
