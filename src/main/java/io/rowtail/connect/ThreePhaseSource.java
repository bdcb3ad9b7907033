package io.rowtail.connect;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.rowtail.capture.Databases;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.diff.Row;
import io.rowtail.schema.Table;
import io.rowtail.store.Position;
import io.rowtail.threephase.Feed;
import io.rowtail.threephase.FeedOptions;
import io.rowtail.threephase.Parcel;
import io.rowtail.threephase.ThreePhase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads three-phase tables through a {@link Feed}. Each changeset or snapshot is one transaction of the stream. It is
 * cleaned up, and the next one begun, only once Connect has stored the offset of its last event.
 */
final class ThreePhaseSource implements EventSource {
    /** Each look takes a read lock, which outside WAL mode holds up a writer for a moment. */
    private static final Duration IDLE_INTERVAL = Duration.ofMillis(100);

    private final ConnectorConfig config;
    private final Runnable wakeUp;
    private final Databases.Reservation reservation;
    private final Feed feed;

    private @Nullable Position stored;
    private @Nullable ParcelEvents current;
    private long nextStepAtNanos = System.nanoTime();
    private boolean snapshotPending = true;
    private volatile Status status;

    ThreePhaseSource(
            Database database, TaskScope scope, @Nullable Position stored, Occasion occasion, Runnable wakeUp) {
        this.stored = stored;
        this.wakeUp = wakeUp;
        config = scope.config();
        FeedOptions options = new FeedOptions(
                config.connectorName(),
                scope.selection()::captures,
                config.snapshotMode() != SnapshotMode.NO_DATA,
                new KeyChanges(scope.selection()));
        Feed.Kept kept = stored == null ? null : new Feed.Kept(stored.store(), stored.transaction());
        reservation = Databases.reserve(database.file());
        try {
            feed = Feed.open(database.file(), options, kept, occasion == Occasion.AFRESH);
        } catch (RuntimeException e) {
            reservation.close();
            throw e;
        }
        try {
            askForSnapshots(occasion);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
        status = describe();
    }

    /** The tables that could be captured. */
    static List<Table> tables(Path file) {
        try (Databases.Reservation unused = Databases.reserve(file)) {
            return ThreePhase.tables(file);
        }
    }

    @Override
    public List<Event> poll(int maxEvents) {
        if (current == null && System.nanoTime() - nextStepAtNanos >= 0) {
            step();
        }
        List<Event> events = List.of();
        ParcelEvents open = current;
        if (open != null && !open.done()) {
            events = open.read(maxEvents);
            wakeUp.run();
        } else if (open != null && open.isCoveredBy(stored)) {
            if (feed.complete(open.holds(stored))) {
                current = null;
            }
            wakeUp.run();
        }
        status = describe();
        return events;
    }

    @Override
    public void acknowledge(Position position) {
        stored = position;
        wakeUp.run();
    }

    @Override
    public Status status() {
        return status;
    }

    @Override
    public List<Row> sample(String table, int limit) {
        return feed.sample(table, limit);
    }

    @Override
    public Map<String, String> notes() {
        return feed.notes();
    }

    @Override
    public void putNotes(Map<String, String> notes) {
        feed.putNotes(notes);
    }

    /** The database itself keeps the changes meanwhile. */
    @Override
    public void closeLater(Duration limit) {
        close();
    }

    @Override
    public void close() {
        try (reservation) {
            feed.close();
        }
    }

    private void askForSnapshots(Occasion occasion) {
        if (config.snapshotMode() == SnapshotMode.ALWAYS && occasion == Occasion.START) {
            feed.snapshot(table -> true);
        }
        config.snapshotRequest().ifPresent(request -> feed.snapshotOnce(request, config.requestedTables()));
    }

    private void step() {
        Parcel parcel = feed.next();
        if (parcel != null) {
            current = new ParcelEvents(parcel, stored, config.changeFilter());
            snapshotPending = parcel.isSnapshot();
            return;
        }
        snapshotPending &= !feed.isIdle();
        Duration pause = feed.isIdle() ? IDLE_INTERVAL : Feed.PAUSE;
        nextStepAtNanos = System.nanoTime() + pause.toNanos();
        // The JDK's one timer thread serves every database.
        CompletableFuture.delayedExecutor(pause.toNanos(), NANOSECONDS, Runnable::run)
                .execute(wakeUp);
    }

    private Status describe() {
        ParcelEvents open = current;
        snapshotPending &= open == null || !open.done();
        return new Status(
                Status.State.FOLLOWING,
                null,
                0,
                0,
                0,
                0,
                0,
                feed.tables().stream().map(Table::name).toList(),
                snapshotPending,
                open == null ? 0 : open.parcel.snapshotTablesLeft());
    }
}
