package io.rowtail.connect.record;

import io.rowtail.support.LruCache;

/** The schemas that a task's databases share. Bounded, since misfits can combine without end. For one thread. */
final class SchemaCache {
    private static final int CAPACITY = 1000;

    private final LruCache<RowLayout, RowSchemas> rows = new LruCache<>(CAPACITY);

    RowSchemas schemas(RowLayout layout) {
        return rows.get(layout, RowSchemas::new);
    }
}
