package io.rowtail.capture.decoding;

import io.rowtail.diff.OrderedRows;
import io.rowtail.format.Value;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The range of keys that a pass has yet to send of a table. Whatever enters the table outside it comes with the stream.
 *
 * @param order see {@link OrderedRows#describeOrder}
 * @param after null at the table's start
 * @param end the last key, so that a growing table ends too; null if there was no row
 * @param rows how many lie behind
 */
record TableProgress(
        String order, @Nullable List<Value> after, @Nullable List<Value> end, long rows) {
    /** A row that only changes its rowid makes no event, so the range has to follow it. */
    TableProgress following(long from, long to) {
        if (end == null || from > rowid(end) || (after != null && from <= rowid(after))) {
            return this;
        }
        List<Value> before = to == Long.MIN_VALUE ? null : List.of(new Value.Int(to - 1));
        return new TableProgress(
                order,
                after != null && to <= rowid(after) ? before : after,
                to > rowid(end) ? List.of(new Value.Int(to)) : end,
                rows);
    }

    private static long rowid(List<Value> key) {
        return ((Value.Int) key.get(0)).value();
    }
}
