package io.rowtail.diff;

import static java.util.Objects.requireNonNull;

import io.rowtail.schema.Table;
import org.jspecify.annotations.Nullable;

/** An insert has no {@code before}, and a delete no {@code after}. In an update their columns may differ. */
public record RowChange(@Nullable Row before, @Nullable Row after) implements Change {
    public enum Operation {
        INSERT,
        UPDATE,
        DELETE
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
