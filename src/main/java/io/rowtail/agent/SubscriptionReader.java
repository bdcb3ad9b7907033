package io.rowtail.agent;

import io.rowtail.agent.protocol.CompactReader.Page;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.agent.protocol.SubscriptionSettings;
import io.rowtail.capture.Backlog;
import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.ChangeFilter;
import io.rowtail.capture.ChangeStream;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.StreamOptions;
import io.rowtail.capture.StreamProgress;
import io.rowtail.capture.Subscriber;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.Selection;
import io.rowtail.store.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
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

    /**
     * @param snapshot when, which can be less often than the settings say
     * @param selection that of the settings, under the agent's own
     */
    SubscriptionReader(
            Function<StreamOptions, ChangeStream> opener,
            Subscriber subscriber,
            SubscriptionSettings settings,
            Snapshot snapshot,
            StreamOptions.Start from,
            Selection selection,
            Runnable wakeUp) {
        NamePatterns requested = NamePatterns.parse(settings.snapshotTables);
        stream = opener.apply(new StreamOptions(
                new ChangeFilter(
                        ChangeFilter.of(selection, settings.purpose).tables(),
                        change -> change instanceof RowChange row
                                ? !settings.skippedOperations.contains(row.operation())
                                : settings.schemaChanges,
                        selection,
                        settings.purpose,
                        settings.announcesSnapshots),
                new StreamOptions.Snapshots(
                        snapshot,
                        settings.snapshotRequest,
                        table -> requested.isEmpty() || requested.matches(table.name())),
                from,
                wakeUp));
        start = subscriber.backlog().map(Backlog::acknowledged).orElse(null);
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
        Long unread = stream.oldestUnreadMillis().stream().boxed().findAny().orElse(null);
        return new Page(events, end(!events.isEmpty() || (toldOfUnread && unread == null), unread));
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
    private Messages.PageEnd end(boolean isDue, @Nullable Long unreadSinceMillis) {
        Status now = status();
        boolean isMinor = now.state() == told.state() && StreamProgress.of(now).equals(StreamProgress.of(told));
        if (!isDue && (now.equals(told) || (isMinor && System.nanoTime() - toldAtNanos < STATUS_NANOS))) {
            return new Messages.PageEnd(null, true, unreadSinceMillis);
        }
        boolean sameTables =
                now.tables().equals(told.tables()) && now.withheld().equals(told.withheld());
        told = now;
        toldAtNanos = System.nanoTime();
        toldOfUnread = unreadSinceMillis != null;
        return new Messages.PageEnd(
                new StreamProgress(
                                sameTables ? List.of() : now.tables(),
                                now.snapshotPending(),
                                now.snapshotTablesLeft(),
                                sameTables ? Map.of() : now.withheld())
                        .in(now),
                sameTables,
                unreadSinceMillis);
    }

    /** The stream decodes a little ahead of what has left, and may be done with a snapshot that the consumer is not. */
    private Status status() {
        Status now = stream.recording().orElseThrow();
        return new StreamProgress(
                        now.tables(), now.snapshotPending() || isInSnapshot, now.snapshotTablesLeft(), now.withheld())
                .in(now);
    }

    Status told() {
        return told;
    }
}
