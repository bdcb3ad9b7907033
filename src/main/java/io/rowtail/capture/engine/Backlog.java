package io.rowtail.capture.engine;

import io.rowtail.store.Position;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * How far a {@link Recording} is ahead of a cursor, in transaction numbers. One that is not known is -1.
 *
 * @param head the latest that is recorded
 * @param lastChange one after which there are only markers
 * @param lastMarker a recent one at which the store was level with the database
 * @param released the last up to which the cursor needs nothing more
 */
public record Backlog(
        UUID store,
        long head,
        long lastChange,
        long lastMarker,
        long released,
        @Nullable Position acknowledged) {}
