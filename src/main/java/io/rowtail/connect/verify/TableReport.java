package io.rowtail.connect.verify;

import io.rowtail.format.Value;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What was found in one table of one database.
 *
 * @param database its name in a fleet, and else null
 * @param rows how many the source had
 * @param advice what rows cannot mend
 */
public record TableReport(
        @Nullable String database,
        String table,
        long rows,
        Keys missing,
        Keys stray,
        Keys different,
        List<Advice> advice) {
    /** How many rows there are of one kind, and the first keys, each by the names of its columns. */
    public record Keys(long count, List<Map<String, Value>> first) {
        static final Keys NONE = new Keys(0, List.of());
    }

    /** A statement for the user to run in the sink's database. */
    public record Advice(String reason, String sql) {}

    public long differences() {
        return missing.count + stray.count + different.count;
    }

    TableReport keepingSql(Predicate<String> isKept) {
        List<Advice> kept = advice.stream().filter(one -> isKept.test(one.sql)).toList();
        return new TableReport(database, table, rows, missing, stray, different, kept);
    }

    /** For a table whose rows may only be on their way. */
    TableReport withoutRows() {
        return new TableReport(database, table, rows, Keys.NONE, Keys.NONE, Keys.NONE, advice);
    }
}
