package io.rowtail.store;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** How far a store's commits are no longer needed. One thread decodes, and any may acknowledge and ask. */
public final class Watermark {
    private final UUID store;
    private volatile @Nullable Position acknowledged;
    private volatile long skipped = -1;
    private volatile long decoded = -1;
    private volatile long lastWithEvents = -1;

    public Watermark(UUID store, @Nullable Position start) {
        this.store = store;
        acknowledged = start;
    }

    /** Returns whether the position is news. Older ones, and those of other stores, are ignored. */
    public synchronized boolean acknowledge(Position position) {
        Position old = acknowledged;
        boolean isNew = position.store().equals(store) && (old == null || position.isAfter(old));
        if (isNew) {
            acknowledged = position;
        }
        return isNew;
    }

    /** Treats the commits up to a position as if they had no events. Returns whether it is news. */
    public synchronized boolean skipTo(Position position) {
        boolean isNew = position.store().equals(store) && position.lastWhole() > skipped;
        if (isNew) {
            skipped = position.lastWhole();
        }
        return isNew;
    }

    public @Nullable Position acknowledged() {
        return acknowledged;
    }

    public void markDecoded(long transaction, boolean hadEvents) {
        if (hadEvents) {
            lastWithEvents = transaction;
        }
        decoded = transaction;
    }

    /** The last transaction that is wholly decoded. */
    public long decoded() {
        return decoded;
    }

    /** The last commit that can go once this position is saved. One without events needs no acknowledgement. */
    public long releasable(@Nullable Position position) {
        long finished = decoded; // Read first: events of any commit up to here are in lastWithEvents already.
        long safe = Math.max(skipped, position == null ? -1 : position.lastWhole());
        return safe >= lastWithEvents ? finished : Math.min(safe, finished);
    }
}
