package io.rowtail.connect.record;

import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.TypeSettings;
import io.rowtail.selection.Selection;
import io.rowtail.support.LruCache;
import io.rowtail.typing.AgreedTypes;
import java.util.concurrent.atomic.LongAdder;

/**
 * What the record builders of one task share. For the thread that polls.
 *
 * @param misfits counts the values that did not fit their column's type
 * @param adjusted counts those that were rounded, cut or taken for NULL
 */
public record RecordScope(
        ConnectorConfig config,
        Selection selection,
        TypeSettings typeSettings,
        AgreedTypes.Cache agreed,
        FieldTypes fields,
        LruCache<RowLayout, RowSchemas> schemas,
        LongAdder misfits,
        LongAdder adjusted) {
    /** Bounded, since misfits can combine without end. */
    private static final int CACHED_SCHEMAS = 1000;

    public static RecordScope of(ConnectorConfig config, Selection selection, LongAdder misfits, LongAdder adjusted) {
        TypeSettings types = config.types();
        return new RecordScope(
                config,
                selection,
                types,
                new AgreedTypes.Cache(config.taskCount() > 1),
                new FieldTypes(types),
                new LruCache<>(CACHED_SCHEMAS),
                misfits,
                adjusted);
    }

    RowSchemas schemas(RowLayout layout) {
        return schemas.get(layout, RowSchemas::new);
    }
}
