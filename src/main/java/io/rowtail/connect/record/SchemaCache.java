package io.rowtail.connect.record;

import io.rowtail.LruCache;
import java.util.List;

/** The schemas that a task's databases share. Bounded, since misfits can combine without end. For one thread. */
final class SchemaCache {
    private static final int CAPACITY = 1000;

    private final LruCache<RowLayout, RowSchemas> rows = new LruCache<>(CAPACITY);
    private final LruCache<List<RowLayout>, RowSchemas.Envelope> mixedEnvelopes = new LruCache<>(CAPACITY);

    RowSchemas schemas(RowLayout layout) {
        return rows.get(layout, RowSchemas::new);
    }

    RowSchemas.Envelope envelope(RowSchemas before, RowSchemas after) {
        if (before.layout.equals(after.layout)) {
            return after.envelope;
        }
        return mixedEnvelopes.get(List.of(before.layout, after.layout), unused -> after.envelopeFrom(before.layout));
    }
}
