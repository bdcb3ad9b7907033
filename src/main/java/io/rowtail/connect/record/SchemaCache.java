package io.rowtail.connect.record;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The schemas that a task's databases share. Bounded, since misfits can combine without end. For one thread. */
final class SchemaCache {
    private static final int CAPACITY = 1000;

    private final Map<RowLayout, RowSchemas> rows = leastRecentlyUsed();
    private final Map<List<RowLayout>, RowSchemas.Envelope> mixedEnvelopes = leastRecentlyUsed();

    RowSchemas schemas(RowLayout layout) {
        return rows.computeIfAbsent(layout, RowSchemas::new);
    }

    RowSchemas.Envelope envelope(RowSchemas before, RowSchemas after) {
        if (before.layout.equals(after.layout)) {
            return after.envelope;
        }
        return mixedEnvelopes.computeIfAbsent(
                List.of(before.layout, after.layout), unused -> after.envelopeFrom(before.layout));
    }

    private static <K, V> Map<K, V> leastRecentlyUsed() {
        return new LinkedHashMap<>(16, 0.75f, true) {
            @Override
            protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
                return size() > CAPACITY;
            }
        };
    }
}
