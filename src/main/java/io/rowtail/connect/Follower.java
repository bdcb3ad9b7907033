package io.rowtail.connect;

import io.rowtail.RowtailException;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.store.Position;
import io.rowtail.store.StoreBusyException;
import io.rowtail.store.StoreLostException;
import io.rowtail.threephase.GapException;
import io.rowtail.threephase.TryAgainException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One database for the life of a task: opens its source, reads it, and decides what a failure means. The task's
 * thread polls and the housekeeper's opens and acknowledges, under this object's lock. Metrics read without it.
 */
final class Follower {
    private static final Logger LOG = LoggerFactory.getLogger(Follower.class);
    private static final long FIRST_RETRY_MILLIS = 250;
    private static final long LAST_RETRY_MILLIS = 10_000;

    private record Stream(EventSource source, RecordBuilder builder) {}

    final Database database;

    private final TaskScope scope;
    private final Consumer<Follower> wakeUp;
    private final Consumer<RuntimeException> failTask;
    private final boolean snapshotOnly;
    private final Progress progress;
    private final Delivery delivery;

    private volatile @Nullable Stream stream;
    private volatile @Nullable String problem;
    private volatile boolean closed;
    private volatile boolean leaving;
    /** Whether the source may have more to deliver. */
    private volatile boolean hasWork;

    private volatile long retryAtNanos = System.nanoTime();
    private volatile @Nullable Position acknowledged;
    private Occasion occasion = Occasion.START;
    private long retryMillis = FIRST_RETRY_MILLIS;

    /** @param sent how far this task has sent the database before */
    Follower(
            Database database,
            @Nullable Position sent,
            TaskScope scope,
            Consumer<Follower> wakeUp,
            Consumer<RuntimeException> failTask) {
        this.database = database;
        this.scope = scope;
        this.wakeUp = wakeUp;
        this.failTask = failTask;
        snapshotOnly = scope.config().snapshotMode() == SnapshotMode.INITIAL_ONLY;
        progress = new Progress(database.name());
        delivery = new Delivery(database, sent, scope);
    }

    /** Empty while the database is not open. */
    Optional<Status> status() {
        return Optional.ofNullable(stream).map(open -> open.source.status());
    }

    boolean isFailing() {
        return problem != null && !closed;
    }

    boolean isClosed() {
        return closed;
    }

    boolean isLeaving() {
        return leaving;
    }

    boolean isDueToOpen() {
        return stream == null && !closed && System.nanoTime() - retryAtNanos >= 0;
    }

    boolean awaitsOffset() {
        return stream != null && unacknowledged().isPresent();
    }

    /** How far the database has been sent, unless Connect is known to have stored that. */
    Optional<Position> unacknowledged() {
        return Optional.ofNullable(delivery.position()).filter(sent -> !sent.equals(acknowledged));
    }

    boolean awaitsFirstOffset() {
        return acknowledged == null && awaitsOffset();
    }

    synchronized void open(@Nullable Map<String, ?> storedOffset) {
        if (closed) {
            return;
        }
        try {
            database.checkName();
            Position stored = Offsets.parse(storedOffset);
            EventSource source = scope.config().isThreePhase()
                    ? new ThreePhaseSource(database, scope, stored, occasion, this::wake)
                    : new WalSource(database, scope, stored, occasion, this::wake);
            stream = new Stream(source, new RecordBuilder(database, source, scope));
            if (occasion != Occasion.RETRY) {
                LOG.info("Following {}", database.file());
            }
            occasion = Occasion.RETRY;
            wake();
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    synchronized void acknowledge(@Nullable Map<String, ?> storedOffset) {
        try {
            Stream open = stream;
            Position position = Offsets.parse(storedOffset);
            if (open != null && position != null) {
                open.source.acknowledge(position);
                acknowledged = position;
            }
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    synchronized void poll(Batch batch) throws InterruptedException {
        Stream open = stream;
        if (open == null) {
            return;
        }
        try {
            hasWork = false;
            List<Event> events = open.source.poll(batch.room());
            for (Event event : snapshotOnly ? throughLastSnapshot(events, open.source) : events) {
                if (delivery.isNew(event)) {
                    if (delivery.add(event, open.builder, batch)) {
                        recovered();
                    }
                    progress.count(event);
                }
            }
            if (leaving && !hasWork) {
                close();
            }
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    /** Looks after a database that may have nothing to deliver. Called about once a second. */
    synchronized void tend() {
        status().ifPresent(status -> {
            progress.report(status);
            if (snapshotOnly && !status.snapshotPending()) {
                LOG.info("Letting go of {}, as snapshot.mode is initial_only", database.file());
                close();
            } else if (status.state() == Status.State.FOLLOWING && !hasWork) {
                recovered();
            }
        });
    }

    /** Closes once the commits that are already journalled have been delivered. */
    synchronized void leave() {
        leaving = true;
        if (stream == null) {
            close();
        }
        wake();
    }

    synchronized void close() {
        closed = true;
        closeStream();
    }

    /** Closes, but leaves the source to collect changes for the next task. */
    synchronized void closeInOutage(Duration limit) {
        Stream open = stream;
        stream = null;
        close();
        if (open != null) {
            open.source.closeLater(limit);
        }
    }

    synchronized void fail(RuntimeException cause) {
        closeStream();
        retryAtNanos = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(retryMillis);
        if (cause instanceof StoreBusyException) {
            // An abandoned task or a dying worker still has it, and not for long.
            note(cause, "Waiting for the store of {}: {}");
            return;
        }
        if (cause instanceof TryAgainException) {
            note(cause, "Waiting for {}: {}");
            return;
        }
        retryMillis = Math.min(2 * retryMillis, LAST_RETRY_MILLIS);
        boolean lost = cause instanceof StoreLostException || cause instanceof GapException;
        if (lost && scope.config().snapshotMode() == SnapshotMode.WHEN_NEEDED) {
            occasion = Occasion.AFRESH;
            note(cause, "Starting {} afresh; rows deleted meanwhile will not be reported: {}");
        } else if (scope.config().isFleet()) {
            note(lost ? withRemedy(cause) : cause, "Cannot follow {}, and will keep trying: {}");
        } else {
            closed = true;
            failTask.accept(lost ? withRemedy(cause) : cause);
        }
    }

    /** Changes that precede a snapshot are sent too: its offset would pass them, and they would be lost for good. */
    private static List<Event> throughLastSnapshot(List<Event> events, EventSource source) {
        int end = events.size();
        if (!source.status().snapshotPending()) {
            while (end > 0 && !Metadata.isSnapshot(events.get(end - 1))) {
                end--;
            }
        }
        return events.subList(0, end);
    }

    private void wake() {
        hasWork = true;
        wakeUp.accept(this);
    }

    private void recovered() {
        if (problem != null) {
            LOG.info("{} is being followed again", database.file());
            problem = null;
            retryMillis = FIRST_RETRY_MILLIS;
        }
    }

    private void note(RuntimeException cause, String format) {
        boolean explained = cause instanceof RowtailException;
        String message = explained ? cause.getMessage() : cause.toString();
        if (!Objects.equals(message, problem)) {
            LOG.warn(format, database.file(), message, explained ? null : cause);
        }
        problem = message;
    }

    private void closeStream() {
        Stream open = stream;
        stream = null;
        delivery.dropWaiting();
        if (open != null) {
            try {
                open.source.close();
            } catch (RuntimeException e) {
                // The other databases still have to be closed.
                LOG.warn("Could not close {} cleanly", database.file(), e);
            }
        }
    }

    private static RowtailException withRemedy(RuntimeException lost) {
        String remedy = lost instanceof GapException
                ? " Set snapshot.mode=when_needed to start afresh with a new snapshot, which does not report the rows deleted meanwhile."
                : " Put it back, or start afresh with a new snapshot, which does not report the rows "
                        + "deleted meanwhile: reset the connector's offsets, or set snapshot.mode=when_needed.";
        return new RowtailException(lost.getMessage() + remedy, lost);
    }
}
