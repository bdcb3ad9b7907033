package io.rowtail.schema;

import io.rowtail.RowtailException;
import io.rowtail.format.Cell;

/** A row that is too large to decode. */
public final class RowTooLargeException extends RowtailException {
    private static final long serialVersionUID = 1L;

    private final transient Table table;
    private final String problem;

    /** @param problem what follows the row's name in the message */
    RowTooLargeException(Table table, Cell row, String problem) {
        super(message(table, row.describe(), problem));
        this.table = table;
        this.problem = problem;
    }

    public Table table() {
        return table;
    }

    /** The same error, for a table whose rowid is the value of a hidden column. */
    public RowtailException withoutRowid() {
        return new RowtailException(message(table, "a row", problem));
    }

    private static String message(Table table, String row, String problem) {
        return "In table %s, %s %s".formatted(table.name(), row, problem);
    }
}
