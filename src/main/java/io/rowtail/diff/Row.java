package io.rowtail.diff;

import io.rowtail.format.Value;
import io.rowtail.schema.Table;
import java.util.List;
import java.util.OptionalLong;

/**
 * One version of a row.
 *
 * @param table the table's definition at that moment
 * @param rowid empty in a WITHOUT ROWID table
 * @param values one for each of the table's columns
 */
public record Row(Table table, OptionalLong rowid, List<Value> values) {
    /** The value of the column with exactly this name. */
    public Value get(String column) {
        int index = table.indexOf(column);
        if (index < 0) {
            throw new IllegalArgumentException("Table %s has no column %s.".formatted(table.name(), column));
        }
        return values.get(index);
    }
}
