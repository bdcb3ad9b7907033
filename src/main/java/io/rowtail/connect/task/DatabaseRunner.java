package io.rowtail.connect.task;

import io.rowtail.capture.ChangeStream;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Offsets;
import io.rowtail.connect.config.SnapshotMode;
import io.rowtail.connect.metrics.MonitoredDatabase;
import io.rowtail.connect.metrics.ProgressLog;
import io.rowtail.connect.record.RecordBuilder;
import io.rowtail.store.Position;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One database for the life of a task: opens its stream, reads it, and opens it again as its {@link FailurePolicy}
 * says. The task's thread polls and the {@link MaintenanceThread} opens and acknowledges, under this object's lock.
 */
final class DatabaseRunner implements MonitoredDatabase {
    private static final Logger LOG = LoggerFactory.getLogger(DatabaseRunner.class);

    private sealed interface State {}

    private record Waiting(long untilNanos, OpenReason reason) implements State {}

    private record Streaming(ChangeStream stream, RecordBuilder builder, Consumer<Duration> closeInOutage)
            implements State {}

    private record Closed() implements State {}

    final NamedDatabase database;
    private final TaskScope scope;
    private final StreamOpener opener;
    private final Consumer<DatabaseRunner> wakeUp;
    private final Consumer<RuntimeException> failTask;
    private final boolean snapshotOnly;
    private final FailurePolicy policy;
    private final ProgressLog progress;
    private final Delivery delivery;
    private volatile State state;
    private volatile boolean leaving;

    /** Whether the stream may have more to deliver. */
    private volatile boolean hasWork;

    private volatile @Nullable Position acknowledged;

    /** @param sent how far this task has sent the database before */
    DatabaseRunner(
            NamedDatabase database,
            @Nullable Position sent,
            TaskScope scope,
            StreamOpener opener,
            Consumer<DatabaseRunner> wakeUp,
            Consumer<RuntimeException> failTask) {
        this.database = database;
        this.scope = scope;
        this.opener = opener;
        this.wakeUp = wakeUp;
        this.failTask = failTask;
        snapshotOnly = scope.config().snapshotMode() == SnapshotMode.INITIAL_ONLY;
        policy = new FailurePolicy(database.file(), scope.config());
        progress = new ProgressLog(database.name());
        delivery = new Delivery(database, sent, scope);
        state = new Waiting(scope.clock().getAsLong(), OpenReason.START);
    }

    @Override
    public Optional<ChangeStream> stream() {
        return state instanceof Streaming open ? Optional.of(open.stream) : Optional.empty();
    }

    @Override
    public boolean isFailing() {
        return policy.isFailing() && !isClosed();
    }

    @Override
    public boolean isClosed() {
        return state instanceof Closed;
    }

    boolean isLeaving() {
        return leaving;
    }

    boolean isDueToOpen() {
        return state instanceof Waiting waiting && scope.clock().getAsLong() - waiting.untilNanos >= 0;
    }

    boolean awaitsOffset() {
        return state instanceof Streaming && unacknowledged().isPresent();
    }

    /** How far the database has been sent, unless Connect is known to have stored that. */
    Optional<Position> unacknowledged() {
        return Optional.ofNullable(delivery.position()).filter(sent -> !sent.equals(acknowledged));
    }

    boolean awaitsFirstOffset() {
        return acknowledged == null && awaitsOffset();
    }

    synchronized void open(@Nullable Map<String, ?> storedOffset) {
        if (!(state instanceof Waiting waiting)) {
            return;
        }
        try {
            database.checkName();
            StreamOpener.Opened opened = opener.open(database, Offsets.parse(storedOffset), waiting.reason, this::wake);
            RecordBuilder builder = new RecordBuilder(database, opened.stream(), scope.records());
            state = new Streaming(opened.stream(), builder, opened.closeInOutage());
            if (waiting.reason != OpenReason.RETRY) {
                LOG.info("Following {}", database.file());
            }
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    synchronized void acknowledge(@Nullable Map<String, ?> storedOffset) {
        try {
            Position position = Offsets.parse(storedOffset);
            if (state instanceof Streaming open && position != null) {
                open.stream.acknowledge(position);
                acknowledged = position;
            }
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    synchronized void poll(Batch batch) {
        if (!(state instanceof Streaming open)) {
            return;
        }
        try {
            hasWork = false;
            List<Event> events = open.stream.poll(batch.room());
            for (Event event : snapshotOnly ? throughLastSnapshot(events, open.stream) : events) {
                if (delivery.isNew(event)) {
                    if (delivery.add(event, open.builder, batch)) {
                        policy.recovered();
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
        stream().ifPresent(stream -> {
            progress.report(stream);
            if (snapshotOnly && !stream.progress().snapshotPending()) {
                LOG.info("Letting go of {}, as snapshot.mode is initial_only", database.file());
                close();
            } else if (!hasWork
                    && stream.recording()
                            .map(status -> status.state() == Status.State.FOLLOWING)
                            .orElse(true)) {
                policy.recovered();
            }
        });
    }

    /** Closes once the commits that are already journalled have been delivered. */
    synchronized void leave() {
        leaving = true;
        if (state instanceof Waiting) {
            close();
        }
        wake();
    }

    synchronized void close() {
        moveTo(new Closed(), open -> open.stream.close());
    }

    /** Closes, but lets the stream collect changes for the next task. */
    synchronized void closeInOutage(Duration limit) {
        moveTo(new Closed(), open -> open.closeInOutage.accept(limit));
    }

    synchronized void fail(RuntimeException cause) {
        if (isClosed()) {
            return;
        }
        FailurePolicy.Decision decision = policy.decide(cause);
        if (decision instanceof FailurePolicy.Reopen reopen) {
            // What an open was meant to do, such as to take a snapshot, stands until one has succeeded.
            OpenReason reason = state instanceof Waiting waiting ? waiting.reason : OpenReason.RETRY;
            long untilNanos = scope.clock().getAsLong() + TimeUnit.MILLISECONDS.toNanos(reopen.delayMillis());
            moveTo(new Waiting(untilNanos, reopen.afresh() ? OpenReason.AFRESH : reason), open -> open.stream.close());
        } else if (decision instanceof FailurePolicy.FailTask failure) {
            close();
            failTask.accept(failure.cause());
        }
    }

    private void moveTo(State next, Consumer<Streaming> close) {
        State former = state;
        state = next;
        delivery.dropWaiting();
        if (former instanceof Streaming open) {
            try {
                close.accept(open);
            } catch (RuntimeException e) {
                // The other databases still have to be closed.
                LOG.warn("Could not close {} cleanly", database.file(), e);
            }
        }
    }

    /** Changes that precede a snapshot are sent too: its offset would pass them, and they would be lost for good. */
    private static List<Event> throughLastSnapshot(List<Event> events, ChangeStream stream) {
        int end = events.size();
        if (!stream.progress().snapshotPending()) {
            while (end > 0 && !events.get(end - 1).inSnapshot()) {
                end--;
            }
        }
        return events.subList(0, end);
    }

    private void wake() {
        hasWork = true;
        wakeUp.accept(this);
    }
}
