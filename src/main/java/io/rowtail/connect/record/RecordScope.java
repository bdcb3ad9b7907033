package io.rowtail.connect.record;

import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.selection.Selection;
import java.util.concurrent.atomic.LongAdder;

/**
 * What the record builders of one task share. For the thread that polls.
 *
 * @param misfits counts the values that kept their own type in place of their column's
 */
public record RecordScope(
        ConnectorConfig config, Selection selection, ColumnTypes types, SchemaCache schemas, LongAdder misfits) {
    public static RecordScope of(ConnectorConfig config, Selection selection, LongAdder misfits) {
        return new RecordScope(
                config, selection, new ColumnTypes(selection, config.columnTypes()), new SchemaCache(), misfits);
    }
}
