package io.rowtail.schema;

import static java.util.stream.Collectors.joining;

import io.rowtail.RowtailException;
import io.rowtail.format.Value;
import io.rowtail.support.Sql;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.MatchResult;

/**
 * An SQL expression that is true of some rows, as after {@code WHERE}. SQLite evaluates it as a generated column, and so
 * refuses subqueries, parameters and functions that are not deterministic. Thread-safe.
 */
public final class RowCondition {
    private static final int MAX_LENGTH = 32_768;
    private static final int MAX_PARENTHESES = 200;
    /** An argument says how much work they do. */
    private static final Set<String> UNBOUNDED = Set.of("zeroblob", "printf", "format");

    private static final Set<String> OF_TIME =
            Set.of("date", "time", "datetime", "julianday", "unixepoch", "strftime", "timediff");
    private static final Set<String> OF_CLOCK = Set.of("'now'", "'localtime'", "'utc'");

    private final String sql;
    /** In folded case. Some of them are columns. */
    private final Set<String> words;

    private RowCondition(String sql, Set<String> words) {
        this.sql = sql;
        this.words = words;
    }

    /** Refuses what is wrong whatever the table. {@link #on} finds the rest. */
    public static RowCondition parse(String text) {
        refuseIf(text.length() > MAX_LENGTH, "is longer than %d characters".formatted(MAX_LENGTH));
        StringBuilder sql = new StringBuilder();
        Set<String> words = new HashSet<>();
        String previous = "";
        int end = 0;
        int depth = 0;
        int parentheses = 0;
        int timeDepth = Integer.MAX_VALUE; // That of the outermost call of a time function that is still open.
        for (MatchResult match : SqlTokens.of(text)) {
            String token = match.group();
            String word = Sql.foldCase(token.startsWith("'") ? token : SqlTokens.unquote(token));
            if (token.equals("(")) {
                refuseIf(UNBOUNDED.contains(previous), "calls %s(), whose cost has no bound".formatted(previous));
                refuseIf(++parentheses > MAX_PARENTHESES, "has over %d parentheses".formatted(MAX_PARENTHESES));
                timeDepth = timeDepth <= depth ? timeDepth : OF_TIME.contains(previous) ? depth + 1 : Integer.MAX_VALUE;
                depth++;
            }
            refuseIf(token.equalsIgnoreCase("select"), "has a subquery");
            refuseIf(depth >= timeDepth && OF_CLOCK.contains(word), "depends on the clock or the time zone");
            refuseIf(
                    (token.equals(")") && --depth < 0)
                            || (token.length() == 1 && ";'\"`[\0".contains(token))
                            || (token.equals("*") && previous.equals("/")),
                    "is not one whole expression");
            // SQLite would take a name in double quotes for text, once no column has it.
            sql.append(match.start() > end ? " " : "")
                    .append(
                            token.startsWith("\"")
                                    ? '`' + SqlTokens.unquote(token).replace("`", "``") + '`'
                                    : token);
            words.add(word);
            previous = word;
            end = match.end();
        }
        refuseIf(depth != 0 || words.isEmpty(), "is not one whole expression");
        return new RowCondition(sql.toString(), words);
    }

    private static void refuseIf(boolean isRefused, String reason) {
        if (isRefused) {
            throw new RowtailException(
                    "The filter %s. Write one SQL expression of the row's own columns, such as status <> 'draft'."
                            .formatted(reason));
        }
    }

    /** The columns that it may read. */
    public List<Column> columns(Table table) {
        return table.columns().stream()
                .filter(column -> words.contains(Sql.foldCase(column.name())))
                .toList();
    }

    /** Whether equal values give the same answer under both definitions. */
    public boolean readsAlike(Table one, Table other) {
        return Set.copyOf(declarations(one, columns(one))).equals(Set.copyOf(declarations(other, columns(other))));
    }

    /** Tests the values of the table's rows. Both this and the test throw a {@link RowtailException} if SQLite fails. */
    public Predicate<List<Value>> on(Table table, Charset encoding) {
        return on(table, encoding, column -> true);
    }

    /** The same, as if the table had only some of its columns. */
    public Predicate<List<Value>> on(Table table, Charset encoding, Predicate<Column> isReadable) {
        List<Column> read = columns(table).stream().filter(isReadable).toList();
        ConditionTable evaluator = ConditionTable.of(
                sql,
                declarations(table, read).stream().map(column -> column + ", ").collect(joining()),
                read.size(),
                encoding);
        int[] indexes = read.stream().mapToInt(table.columns()::indexOf).toArray();
        return values -> evaluator.test(values, indexes);
    }

    /** Each column with its affinity and collation alone. */
    private static List<String> declarations(Table table, List<Column> columns) {
        ColumnClauses clauses = new ColumnClauses(table.sql());
        List<String> declarations = new ArrayList<>();
        for (Column column : columns) {
            String folded = Sql.foldCase(column.name());
            declarations.add("%s %s COLLATE %s"
                    .formatted(
                            Sql.quote(folded),
                            clauses.isStrict && column.declaredType().equalsIgnoreCase("ANY")
                                    ? Affinity.BLOB
                                    : column.affinity(),
                            Sql.quote(clauses.collations.getOrDefault(folded, "binary"))));
        }
        return declarations;
    }
}
