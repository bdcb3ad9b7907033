package io.rowtail.threephase.table;

import static java.util.stream.Collectors.joining;

import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.util.List;

/** What makes a table three-phase, and how it looks without that. */
public final class PhaseColumns {
    static final String PHASE = "phase";
    static final String DELETED = "deleted";

    private PhaseColumns() {}

    /** Whether the table has {@code phase} in a composite primary key, and {@code deleted} outside it. */
    public static boolean matches(Table table) {
        return table.key().size() > 1
                && table.key().stream().anyMatch(column -> column.name().equalsIgnoreCase(PHASE))
                && table.columns().stream()
                        .anyMatch(column ->
                                column.keyPosition() == 0 && column.name().equalsIgnoreCase(DELETED));
    }

    /** A matching table as consumers see it: without the two columns, and identified by its key alone. */
    public static Table logical(Table table) {
        List<Column> key =
                table.key().stream().filter(column -> !isBookkeeping(column)).toList();
        List<Column> columns = table.columns().stream()
                .filter(column -> !isBookkeeping(column))
                .map(column -> new Column(
                        column.name(),
                        column.declaredType(),
                        column.notNull() || key.contains(column),
                        column.defaultSql(),
                        key.indexOf(column) + 1,
                        column.generated()))
                .toList();
        return new Table(table.name(), columns, Table.Kind.WITHOUT_ROWID, table.shadow(), table.sql());
    }

    static boolean isBookkeeping(Column column) {
        return column.name().equalsIgnoreCase(PHASE) || column.name().equalsIgnoreCase(DELETED);
    }

    /** The columns that a statement can set. */
    public static List<Column> writable(Table table) {
        return table.columns().stream().filter(column -> !column.generated()).toList();
    }

    static String names(List<Column> columns) {
        return join(columns, "%s", ", ");
    }

    /** The pattern once for each column, with its quoted name as the argument. */
    static String join(List<Column> columns, String pattern, String separator) {
        return columns.stream()
                .map(column -> pattern.formatted(Sql.quote(column.name())))
                .collect(joining(separator));
    }
}
