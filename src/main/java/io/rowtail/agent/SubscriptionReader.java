package io.rowtail.agent;

import io.rowtail.agent.protocol.CompactReader.Page;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.Lag;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import io.rowtail.store.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One opening of a subscription: its stream, cut into pages, and how far those have gone. For one thread at a time. */
final class SubscriptionReader {
    private static final int FIRST_POLL_EVENTS = 32;
    private static final int EVENT_BYTES = 32;
    private static final long STATUS_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    final String id = UUID.randomUUID().toString();
    final ChangeStream stream;
    private final @Nullable Position start;
    private @Nullable Position sent;
    private boolean isInSnapshot;
    private Status told;
    private boolean toldOfUnread;
    private long toldAtNanos = System.nanoTime();

    /** @param start the position after which the stream begins, if any */
    SubscriptionReader(ChangeStream stream, @Nullable Position start) {
        this.stream = stream;
        this.start = start;
        told = status();
    }

    /** Whether this is the position of the last event that has left, or null before the first. */
    boolean hasSent(@Nullable Position position) {
        return Objects.equals(position, sent);
    }

    /** Whether its next event is the one after this position. */
    boolean isAt(@Nullable Position position) {
        return Objects.equals(position, sent == null ? start : sent);
    }

    /** Does not wait. It stops a little after so many bytes. */
    Page next(int maxEvents, int maxBytes) {
        List<Event> events = new ArrayList<>();
        long bytes = 0;
        int wanted = Math.min(maxEvents, FIRST_POLL_EVENTS);
        while (wanted > 0) {
            List<Event> more;
            try {
                more = stream.poll(wanted);
            } catch (RuntimeException e) {
                if (events.isEmpty()) {
                    throw e;
                }
                break; // The next poll throws it again.
            }
            for (Event event : more) {
                events.add(event);
                bytes += EVENT_BYTES
                        + (event.change() instanceof RowChange rows ? size(rows.before()) + size(rows.after()) : 0);
            }
            long fitting = more.size() < wanted ? 0 : (maxBytes - bytes) * events.size() / bytes;
            wanted = (int) Math.min(maxEvents - events.size(), fitting);
        }
        if (!events.isEmpty()) {
            Event last = events.get(events.size() - 1);
            sent = last.position();
            isInSnapshot = last.inSnapshot() && !last.last();
        }
        Lag unread = stream.unread();
        return new Page(events, end(!events.isEmpty() || (toldOfUnread && unread.isNone()), unread));
    }

    private static long size(@Nullable Row row) {
        long bytes = 0;
        for (int i = 0; row != null && i < row.values().size(); i++) {
            bytes += Long.BYTES + Value.size(row.values().get(i));
        }
        return bytes;
    }

    /** Whether the recording's figures differ from those that the consumer has. */
    boolean hasNews() {
        return !status().equals(told);
    }

    /** Mere figures are worth an answer of their own only now and then. */
    private Messages.PageEnd end(boolean isDue, Lag unread) {
        Status now = status();
        boolean isMinor = now.state() == told.state()
                && now.withProgressOf(told).withSkipped(now.skippedChanges()).equals(now);
        if (!isDue && (now.equals(told) || (isMinor && System.nanoTime() - toldAtNanos < STATUS_NANOS))) {
            return Messages.PageEnd.of(null, true, unread);
        }
        boolean sameTables =
                now.tables().equals(told.tables()) && now.withheld().equals(told.withheld());
        told = now;
        toldAtNanos = System.nanoTime();
        toldOfUnread = !unread.isNone();
        return Messages.PageEnd.of(
                sameTables
                        ? now.withProgress(List.of(), now.snapshotPending(), now.snapshotTablesLeft(), Map.of())
                        : now,
                sameTables,
                unread);
    }

    /** The stream decodes a little ahead of what has left, and may be done with a snapshot that the consumer is not. */
    private Status status() {
        Status now = stream.status();
        return now.withProgress(
                now.tables(), now.snapshotPending() || isInSnapshot, now.snapshotTablesLeft(), now.withheld());
    }

    Status told() {
        return told;
    }
}
