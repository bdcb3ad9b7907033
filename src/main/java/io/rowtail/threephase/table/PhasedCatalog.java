package io.rowtail.threephase.table;

import io.rowtail.RowtailException;
import io.rowtail.schema.Definitions;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A database's three-phase tables, as the {@link Registry} has them. Ask inside a transaction: they are read again whenever the schema has changed. */
public final class PhasedCatalog {
    private final SqlSession database;
    private List<String> version = List.of();
    private Map<String, PhasedTable> tables = Map.of();
    private List<String> passedOver = List.of();

    public PhasedCatalog(SqlSession database) {
        this.database = database;
    }

    /** In the order of their names. */
    public Map<String, PhasedTable> tables() {
        List<String> current = database.strings("PRAGMA schema_version");
        if (!current.equals(version)) {
            List<PhasedTable> candidates = definitions(database, "sql LIKE '%phase%'").stream()
                    .filter(PhaseColumns::matches)
                    .map(table -> new PhasedTable(database, table))
                    .toList();
            Map<String, PhasedTable> found = new TreeMap<>();
            new Registry(new Ledger(database))
                    .choose(candidates)
                    .forEach(table -> found.put(table.table().name(), table));
            passedOver = candidates.stream()
                    .map(table -> table.table().name())
                    .filter(name -> !found.containsKey(name))
                    .sorted()
                    .toList();
            tables = found;
            version = current;
        }
        return tables;
    }

    /** The tables that have the shape but are not registered, as of the last call of {@link #tables}. */
    List<String> passedOver() {
        return passedOver;
    }

    /** The ordinary tables whose rows in {@code sqlite_schema} meet the condition. */
    static List<Table> definitions(SqlSession database, String condition, Object... parameters) {
        return database.query(
                "SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND rootpage > 0 AND " + condition,
                List.of(parameters),
                row -> Definitions.table(row.getString(1), row.getString(2)));
    }

    /** Two versions of a row would collide in a unique index, or one would replace the other. */
    static void refuseUniqueIndexes(SqlSession database, String table) {
        List<String> unique = database.strings("""
                SELECT (SELECT group_concat(coalesce(name, 'an expression'), ', ') FROM pragma_index_info(i.name))
                FROM pragma_index_list(?) AS i WHERE "unique" AND origin <> 'pk'""", table);
        if (!unique.isEmpty()) {
            throw new RowtailException(
                    "Table %s is UNIQUE on (%s), which cannot hold while a row has several versions. Remove the constraint, or use WAL capture."
                            .formatted(Sql.quote(table), unique.get(0)));
        }
    }
}
