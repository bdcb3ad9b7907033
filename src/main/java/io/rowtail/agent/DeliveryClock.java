package io.rowtail.agent;

import io.rowtail.capture.Backlog;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Tells in time how far a subscription has been delivered. When a commit was seen proves nothing about the next, which
 * may have been made long before. But a marker that is asked for at some moment follows every commit made until then.
 * For one thread at a time.
 */
final class DeliveryClock {
    private static final int MAX_CHECKPOINTS = 256;
    private static final long NO_COMMITS = Long.MAX_VALUE;

    /**
     * All commits made before a moment lie before a transaction.
     *
     * @param waitingSinceMillis when the first commit since the checkpoint before was noticed
     */
    private record Checkpoint(long transaction, long atMillis, long waitingSinceMillis) {}

    private final Deque<Checkpoint> undelivered = new ArrayDeque<>();
    private @Nullable UUID store;
    /** Has the head at which its marker was asked for. */
    private @Nullable Checkpoint asked;

    private long lastMarker;
    private boolean isWanted;
    private @Nullable Instant deliveredUntil;

    /** Takes in what has been recorded and released. */
    void observe(Backlog backlog) {
        if (!backlog.store().equals(store)) {
            store = backlog.store();
            undelivered.clear();
            asked = null;
            lastMarker = -1;
            deliveredUntil = null;
        }
        if (asked != null && backlog.lastMarker() > asked.transaction) {
            // A marker that does not follow at once has commits before it.
            long since = Math.min(
                    asked.waitingSinceMillis,
                    backlog.lastMarker() > asked.transaction + 1 ? asked.atMillis : NO_COMMITS);
            if (undelivered.size() == MAX_CHECKPOINTS) {
                since = Math.min(since, undelivered.removeLast().waitingSinceMillis);
            }
            lastMarker = backlog.lastMarker();
            undelivered.add(new Checkpoint(lastMarker, asked.atMillis, since));
            asked = null;
        }
        while (!undelivered.isEmpty() && undelivered.element().transaction <= backlog.released()) {
            deliveredUntil = Instant.ofEpochMilli(undelivered.remove().atMillis);
        }
    }

    /** Returns whether to ask for a marker now. An idle database gets one only if somebody has {@link #want}ed it. */
    boolean beginCheckpoint(Backlog backlog, long nowMillis) {
        boolean hasNews = backlog.head() > lastMarker;
        if (asked != null || !(hasNews || isWanted)) {
            return false;
        }
        asked = new Checkpoint(backlog.head(), nowMillis, hasNews ? nowMillis : NO_COMMITS);
        isWanted = false;
        return true;
    }

    void want() {
        isWanted = true;
    }

    @Nullable
    Instant deliveredUntil() {
        return deliveredUntil;
    }

    long lagMillis(long nowMillis) {
        return nowMillis
                - undelivered.stream().mapToLong(Checkpoint::waitingSinceMillis).reduce(nowMillis, Math::min);
    }
}
