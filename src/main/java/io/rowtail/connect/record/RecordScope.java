package io.rowtail.connect.record;

import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.TypeSettings;
import io.rowtail.selection.Selection;
import java.util.concurrent.atomic.LongAdder;

/**
 * What the record builders of one task share. For the thread that polls.
 *
 * @param misfits counts the values that did not fit their column's type
 */
public record RecordScope(
        ConnectorConfig config,
        Selection selection,
        TypeSettings typeSettings,
        ColumnTypes types,
        FieldTypes fields,
        SchemaCache schemas,
        LongAdder misfits) {
    public static RecordScope of(ConnectorConfig config, Selection selection, LongAdder misfits) {
        TypeSettings types = config.types();
        return new RecordScope(
                config,
                selection,
                types,
                new ColumnTypes(selection, types),
                new FieldTypes(types),
                new SchemaCache(),
                misfits);
    }
}
