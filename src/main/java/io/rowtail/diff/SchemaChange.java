package io.rowtail.diff;

import static java.util.Objects.requireNonNull;

import io.rowtail.schema.Table;
import org.jspecify.annotations.Nullable;

/** A created table has no {@code before}, and a dropped one no {@code after}. A rename is one of each. */
public record SchemaChange(@Nullable Table before, @Nullable Table after) implements Change {
    @Override
    public Table table() {
        return after != null ? after : requireNonNull(before);
    }
}
