package io.rowtail.agent;

import io.rowtail.capture.engine.Backlog;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.UUID;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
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
    /** Has the head just after its marker was asked for. */
    private @Nullable Checkpoint asked;

    private long lastMarker;
    private boolean isWanted;
    /** Since when there may be commits that no checkpoint covers. */
    private long uncoveredSinceMillis = NO_COMMITS;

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

            long since = Math.min(
                    asked.waitingSinceMillis, backlog.lastChange() > asked.transaction ? asked.atMillis : NO_COMMITS);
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

    /** Nothing is being recorded singly, so a commit can have been made at any moment from now on. */
    void interrupt(long nowMillis) {
        uncoveredSinceMillis = Math.min(uncoveredSinceMillis, nowMillis);
    }

    /**
     * Asks for a marker if there is a reason. An idle database gets one only if somebody has {@link #want}ed it.
     *
     * @param mark asks for one, and returns the head at a moment when no earlier one is being written
     */
    void advance(Backlog backlog, long nowMillis, LongSupplier mark) {
        if (asked != null) {
            // The recording may have been replaced, or the marker have come before the head was read.
            long unused = mark.getAsLong();
            return;
        }
        long since = Math.min(uncoveredSinceMillis, backlog.lastChange() > lastMarker ? nowMillis : NO_COMMITS);
        if (since != NO_COMMITS || isWanted) {
            asked = new Checkpoint(mark.getAsLong(), nowMillis, since);
            uncoveredSinceMillis = NO_COMMITS;
            isWanted = false;
        }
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
                - Stream.concat(undelivered.stream(), Stream.ofNullable(asked))
                        .mapToLong(Checkpoint::waitingSinceMillis)
                        .reduce(Math.min(nowMillis, uncoveredSinceMillis), Math::min);
    }
}
