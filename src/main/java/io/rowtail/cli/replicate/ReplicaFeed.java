package io.rowtail.cli.replicate;

import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.capture.stream.StreamOptions.Start;
import io.rowtail.diff.ObjectRows;
import io.rowtail.replica.LiveReplica;
import io.rowtail.store.Position;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** One open replica, and how to get streams for it. For one thread at a time. After a failure to apply, close it. */
final class ReplicaFeed implements AutoCloseable {
    private static final int BATCH_EVENTS = 8192;

    final Path file;
    private final LiveReplica replica;
    private final BiFunction<Start, Runnable, ChangeStream> opener;

    /** After the last event that the replica has got, which may be inside a transaction. */
    private @Nullable Position applied;

    private boolean hadSnapshot;
    private boolean isCurrent;

    /** @param opener takes the start and the wake-up */
    ReplicaFeed(Path file, LiveReplica replica, BiFunction<Start, Runnable, ChangeStream> opener) {
        this.file = file;
        this.replica = replica;
        this.opener = opener;
        applied = replica.position();
    }

    /** What one feed's streams deliver. They ask for a snapshot of the schema, which marks when the replica has caught up. */
    static StreamOptions settings(Map<String, String> selection) {
        StreamOptions settings = new StreamOptions();
        settings.purpose = ChangeFilter.Purpose.MIRROR;
        settings.selection = selection;
        settings.snapshotTables = ObjectRows.TABLE.name();
        settings.snapshotRequest = UUID.randomUUID().toString();
        return settings;
    }

    ChangeStream open(Runnable wakeUp) {
        return opener.apply(new Start(true, applied, applied == null ? Afresh.ALWAYS : Afresh.NEVER), wakeUp);
    }

    /** Applies one batch, and returns it. Does not wait. */
    List<Event> advance(ChangeStream stream) {
        // Asked before the poll, which takes whatever was decoded by then.
        Status status = stream.status();
        List<Event> events = stream.poll(BATCH_EVENTS);
        replica.apply(events);
        if (!events.isEmpty()) {
            applied = events.get(events.size() - 1).position();
        }
        Position position = replica.position();
        if (position != null) {
            stream.acknowledge(position);
        }
        if (!isCurrent) {
            hadSnapshot |= events.stream().anyMatch(event -> event.inSnapshot() && event.last());
            isCurrent = hadSnapshot && !status.snapshotPending();
        }

        return events;
    }

    /** Whether the replica has all that was committed before this was opened. */
    boolean isCurrent() {
        return isCurrent;
    }

    @Override
    public void close() {
        replica.close();
    }
}
