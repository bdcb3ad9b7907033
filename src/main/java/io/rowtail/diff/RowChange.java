package io.rowtail.diff;

import static java.util.Objects.requireNonNull;

import io.rowtail.schema.Table;
import org.jspecify.annotations.Nullable;

/**
 * An insert has no {@code before}, and a delete no {@code after}. In an update their columns may differ.
 *
 * @param counterpart where a delete and an insert move a row to another key, the other one's row; only the connector's
 *     streams look for it
 */
public record RowChange(
        @Nullable Row before, @Nullable Row after, @Nullable Row counterpart) implements Change {
    public enum Operation {
        INSERT,
        UPDATE,
        DELETE
    }

    public RowChange(@Nullable Row before, @Nullable Row after) {
        this(before, after, null);
    }

    public Operation operation() {
        return before == null ? Operation.INSERT : after == null ? Operation.DELETE : Operation.UPDATE;
    }

    /** The row afterwards or, in a delete, the row that is gone. */
    public Row row() {
        return after != null ? after : requireNonNull(before);
    }

    @Override
    public Table table() {
        return row().table();
    }
}
