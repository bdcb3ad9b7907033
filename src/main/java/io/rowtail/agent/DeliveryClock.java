package io.rowtail.agent;

import io.rowtail.capture.engine.Backlog;
import io.rowtail.capture.stream.Lag;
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
    private static final int MAX_MILESTONES = 256;

    /**
     * All commits made before a moment lie before a transaction.
     *
     * @param lag of the commits since the milestone before
     */
    private record Milestone(long transaction, long atMillis, Lag lag) {}

    private final Deque<Milestone> undelivered = new ArrayDeque<>();
    private @Nullable UUID store;
    /** Has the head just after its marker was asked for. */
    private @Nullable Milestone asked;

    private long lastMarker;
    private boolean isWanted;
    /** Since when there may be commits that no milestone covers. */
    private Lag uncovered = Lag.NONE;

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

            Lag lag = backlog.lastChange() > asked.transaction ? asked.lag.including(asked.atMillis) : asked.lag;
            if (undelivered.size() == MAX_MILESTONES) {
                lag = lag.max(undelivered.removeLast().lag);
            }
            lastMarker = backlog.lastMarker();
            undelivered.add(new Milestone(lastMarker, asked.atMillis, lag));
            asked = null;
        }
        while (!undelivered.isEmpty() && undelivered.element().transaction <= backlog.released()) {
            deliveredUntil = Instant.ofEpochMilli(undelivered.remove().atMillis);
        }
    }

    /** Nothing is being recorded singly, so a commit can have been made at any moment from now on. */
    void interrupt(long nowMillis) {
        uncovered = uncovered.including(nowMillis);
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
        Lag lag = backlog.lastChange() > lastMarker ? uncovered.including(nowMillis) : uncovered;
        if (!lag.isNone() || isWanted) {
            asked = new Milestone(mark.getAsLong(), nowMillis, lag);
            uncovered = Lag.NONE;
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
        return Stream.concat(undelivered.stream(), Stream.ofNullable(asked))
                .map(Milestone::lag)
                .reduce(uncovered, Lag::max)
                .millisAt(nowMillis);
    }
}
