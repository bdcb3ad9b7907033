package io.rowtail.capture.decoding;

import io.rowtail.capture.stream.SnapshotNotice;
import io.rowtail.format.Value;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What incremental snapshots send at one marker. With that marker's version, it gives the same events every time. */
record Chunk(List<SnapshotNotice> before, @Nullable Rows rows, List<SnapshotNotice> after) {
    /**
     * A range of one table.
     *
     * @param owed the name of the pass, if no signal asked for it
     * @param announces whether the table's definition goes first, which may empty a sink's table
     * @param after the key of the row before the first, if there is one
     * @param count how many rows are read, of which the filters and keys may pass fewer
     */
    record Rows(
            String table,
            @Nullable String owed,
            List<String> filters,
            @Nullable List<Map<String, Value>> keys,
            boolean announces,
            @Nullable List<Value> after,
            long count) {}
}
