package io.rowtail.cli.replicate;

import io.rowtail.RowtailException;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.capture.stream.EventSource;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.capture.stream.StreamOptions.Start;
import io.rowtail.capture.stream.SubscriptionSettings;
import io.rowtail.diff.ObjectRows;
import io.rowtail.replica.LiveReplica;
import io.rowtail.store.Position;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;

/** One replica, and the stream that is applied to it. For one thread at a time. After a failure, close it. */
final class ReplicaFeed implements AutoCloseable {
    private static final long PATIENCE_SECONDS = 30;
    private static final int BATCH_EVENTS = 8192;

    final Path file;
    final EventSource followed;
    private final LiveReplica replica;
    private boolean hadSnapshot;
    private boolean isCurrent;
    private long workedAtNanos = System.nanoTime();

    /**
     * Takes the replica over, and closes it if the stream cannot be opened.
     *
     * @param opener takes the start, and a new request for a snapshot of the schema. That snapshot marks the moment at
     *     which the replica has caught up.
     */
    ReplicaFeed(Path file, LiveReplica replica, BiFunction<Start, String, EventSource> opener) {
        this.file = file;
        this.replica = replica;
        Position position = replica.position();
        try {
            followed = opener.apply(
                    new Start(true, position, position == null ? Afresh.ALWAYS : Afresh.NEVER),
                    UUID.randomUUID().toString());
        } catch (RuntimeException e) {
            try (replica) {
                throw e;
            }
        }
    }

    /** What a replica's stream delivers, but for the request. */
    static SubscriptionSettings settings(Map<String, String> selection) {
        SubscriptionSettings settings = new SubscriptionSettings();
        settings.purpose = ChangeFilter.Purpose.MIRROR;
        settings.selection = selection;
        settings.snapshotTables = ObjectRows.TABLE.name();
        return settings;
    }

    /** Applies one batch, and returns it. Does not wait. */
    List<Event> advance() {
        // Asked before the poll, which takes whatever was decoded by then.
        Status status = followed.status();
        List<Event> events = followed.poll(BATCH_EVENTS);
        replica.apply(events);
        Position position = replica.position();
        if (position != null) {
            followed.acknowledge(position);
        }
        if (!isCurrent) {
            hadSnapshot |= events.stream().anyMatch(event -> event.inSnapshot() && event.last());
            isCurrent = hadSnapshot && !status.snapshotPending();
        }
        if (status.state() != Status.State.WAITING || !events.isEmpty()) {
            workedAtNanos = System.nanoTime();
        }
        return events;
    }

    /** Whether the replica has all that was committed before this was opened. */
    boolean isCurrent() {
        return isCurrent;
    }

    void failIfStalled() {
        if (System.nanoTime() - workedAtNanos > TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS)) {
            throw new RowtailException("The replica has not caught up, after waiting %d seconds: %s"
                    .formatted(PATIENCE_SECONDS, followed.status().problem()));
        }
    }

    @Override
    public void close() {
        try (replica) {
            followed.close();
        }
    }
}
