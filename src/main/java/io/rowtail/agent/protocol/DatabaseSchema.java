package io.rowtail.agent.protocol;

import io.rowtail.capture.DatabaseInfo;
import io.rowtail.schema.Table;
import io.rowtail.selection.NameCheck;
import io.rowtail.selection.NameQuery;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The tables of one or more databases. From an agent they have only names, types and keys, and nothing that is hidden.
 *
 * @param refusals see {@link DatabaseInfo}
 */
public record DatabaseSchema(List<Table> tables, Map<String, String> refusals) {
    /** The answer to a {@link NameQuery}. */
    public record Checked(DatabaseSchema schema, List<NameCheck.Problem> problems) {
        /** Where there are no tables to check against. */
        public static final Checked NOTHING = new Checked(new DatabaseSchema(List.of(), Map.of()), List.of());
    }

    public static DatabaseSchema of(List<DatabaseInfo> databases) {
        Map<String, String> refusals = new HashMap<>();
        databases.forEach(database -> refusals.putAll(database.refusals()));
        return of(databases.stream().flatMap(it -> it.tables().stream()).toList(), refusals);
    }

    /** What is a table in one database is not refused for being something else in another. */
    public static DatabaseSchema of(List<Table> tables, Map<String, String> refusals) {
        Map<String, String> others = new HashMap<>(refusals);
        tables.forEach(table -> others.remove(table.name()));
        return new DatabaseSchema(tables.stream().distinct().toList(), others);
    }

    public Checked check(NameQuery query) {
        return new Checked(this, NameCheck.problems(query, tables, refusals));
    }
}
