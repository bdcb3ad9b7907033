package io.rowtail.threephase.table;

import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.util.Collections;
import java.util.List;

/**
 * All that an application runs on a three-phase table.
 *
 * @param upsert takes every column but the generated ones, in declared order
 * @param delete takes the key. It copies the latest version, which satisfies whatever constraints the table has.
 * @param read takes the key, and gives one row or none
 * @param readAll gives the latest version of every row
 */
public record Statements(String upsert, String delete, String read, String readAll) {
    static Statements of(PhasedTable phased) {
        Table table = phased.table();
        List<String> key = phased.comparableKey();
        String name = Sql.quote(table.name());
        List<Column> writable = PhaseColumns.writable(table);
        String insert = "INSERT INTO %s(%s, phase, deleted)".formatted(name, PhaseColumns.names(writable));
        String conflict = "ON CONFLICT (%s, phase) DO UPDATE SET".formatted(String.join(", ", key));
        String latest = "FROM %s WHERE %s = ? ORDER BY phase LIMIT 1".formatted(name, String.join(" = ? AND ", key));
        String columns = PhaseColumns.names(table.columns());
        return new Statements(
                "%s VALUES (%s, 0, 0)\n  %s %s, deleted = 0;"
                        .formatted(
                                insert,
                                String.join(", ", Collections.nCopies(writable.size(), "?")),
                                conflict,
                                PhaseColumns.join(writable, "%1$s = excluded.%1$s", ", ")),
                "%s\n  SELECT %s, 0, 1 %s\n  %s deleted = 1;"
                        .formatted(insert, PhaseColumns.names(writable), latest, conflict),
                "SELECT %s FROM (SELECT * %s) WHERE NOT ifnull(deleted, 0);".formatted(columns, latest),
                "SELECT %s FROM (SELECT *, min(phase) FROM %s GROUP BY %s) WHERE NOT ifnull(deleted, 0);"
                        .formatted(columns, name, String.join(", ", key)));
    }
}
