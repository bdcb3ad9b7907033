package io.rowtail.capture.decoding;

import io.rowtail.capture.stream.SignalJson;
import io.rowtail.diff.Change;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each table under the name that it first had, whatever happens to its letter case. SQLite and many sinks take
 * such names for one table, whose changes must then not race each other on two topics.
 */
public final class Spellings {
    /** The name under which a stream saves {@link #note}. */
    public static final String NOTE = "spellings";

    private static final int MAX_GONE_TABLES = 1000;

    /** The names that have gone out of use, oldest first, by their folded form. */
    private final Map<String, String> former = new LinkedHashMap<>();

    private final Map<String, String> folded = new HashMap<>();

    public Spellings(@Nullable String note) {
        if (note != null) {
            List.of(SignalJson.read(note, String[].class)).forEach(name -> former.put(Sql.foldCase(name), name));
        }
    }

    /** Learns from a change of the tables' names. Returns whether any has gone, so that the {@link #note} needs saving. */
    public boolean follow(Collection<String> before, Collection<String> after) {
        Set<String> present = Set.copyOf(after);
        List<String> lost =
                before.stream().filter(name -> !present.contains(name)).toList();
        if (lost.isEmpty()) {
            return false;
        }
        folded.clear();
        lost.forEach(name -> former.putIfAbsent(Sql.foldCase(name), name));
        Set<String> inUse = after.stream().map(Sql::foldCase).collect(Collectors.toSet());
        List<String> gone =
                former.keySet().stream().filter(name -> !inUse.contains(name)).toList();
        gone.subList(0, Math.max(0, gone.size() - MAX_GONE_TABLES)).forEach(former::remove);
        return true;
    }

    public String note() {
        return SignalJson.write(former.values());
    }

    public Change respell(Change change) {
        if (former.isEmpty()) {
            return change;
        }
        if (change instanceof SchemaChange schema) {
            return new SchemaChange(respell(schema.before()), respell(schema.after()));
        }
        RowChange rows = (RowChange) change;
        return new RowChange(respell(rows.before()), respell(rows.after()), respell(rows.counterpart()));
    }

    @SuppressWarnings("ReferenceEquality") // A table that keeps its name is the same instance.
    private @Nullable Row respell(@Nullable Row row) {
        Table table = row == null ? null : respell(row.table());
        return row == null || table == null || table == row.table() ? row : new Row(table, row.rowid(), row.values());
    }

    private @Nullable Table respell(@Nullable Table table) {
        String name = table == null ? null : former.get(folded.computeIfAbsent(table.name(), Sql::foldCase));
        return table == null || name == null || name.equals(table.name())
                ? table
                : new Table(name, table.columns(), table.kind(), table.shadow(), table.sql());
    }
}
