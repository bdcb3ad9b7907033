package io.rowtail.connect.task;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.StreamLostException;
import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.FailurePolicy;
import io.rowtail.capture.stream.Lag;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.capture.stream.StreamOptions.Start;
import io.rowtail.capture.stream.StreamRunner;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Offsets;
import io.rowtail.connect.config.Settings;
import io.rowtail.connect.config.SnapshotMode;
import io.rowtail.connect.config.SourceOffset;
import io.rowtail.connect.metrics.DatabaseState;
import io.rowtail.connect.metrics.ProgressLog;
import io.rowtail.connect.record.RecordBuilder;
import io.rowtail.store.StoreLostException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One database for the life of a task. The task's thread polls it, and the {@link MaintenanceThread} has it opened and
 * passes on the stored offsets.
 */
final class DatabaseRunner extends StreamRunner {
    private static final Logger LOG = LoggerFactory.getLogger(DatabaseRunner.class);

    private static final long LONGEST_PAUSE_MILLIS = 10_000;

    final NamedDatabase database;
    final Delivery delivery;
    private final TaskScope scope;
    private final StreamSource source;
    private final Consumer<DatabaseRunner> ready;
    private final Consumer<RuntimeException> failTask;
    private final boolean snapshotOnly;
    private final ProgressLog progress;
    private volatile boolean isOpening;
    private boolean stopped;

    /** Whether the stream cannot go on from where it was, and the user has allowed a new one. */
    private boolean startsAfresh;

    /** That of the latest stream; null before the first. */
    private @Nullable RecordBuilder builder;

    /** Whether the stream may have more to deliver. */
    private volatile boolean hasWork;

    /** While it is failing: of the commits that this keeps waiting, or else since it began to fail. */
    private volatile Lag stuck = Lag.NONE;

    DatabaseRunner(
            NamedDatabase database,
            Delivery delivery,
            TaskScope scope,
            StreamSource source,
            Consumer<DatabaseRunner> ready,
            Consumer<RuntimeException> failTask) {
        super(new FailurePolicy(database.file().toString(), LONGEST_PAUSE_MILLIS, scope.clock()));
        this.database = database;
        this.scope = scope;
        this.source = source;
        this.ready = ready;
        this.failTask = failTask;
        snapshotOnly = scope.config().snapshotMode() == SnapshotMode.INITIAL_ONLY;
        progress = new ProgressLog(database.name());
        this.delivery = delivery;
        if (database.isRemoved()) {
            int delayMillis = scope.config().getInt(Settings.REMOVED_DELAY);
            LOG.warn(
                    "{} has been removed. Unless it is back in {} ms, its rows are deleted.",
                    database.file(),
                    delayMillis);
            policy.pauseFor(delayMillis);
        }
    }

    /** Safe on any thread. */
    DatabaseState describe() {
        boolean isFailing = hasGivenUp() || (policy.problem().isPresent() && !isClosed());
        return new DatabaseState(
                database,
                stream().map(ChangeStream::status),
                source.recording(),
                lag(),
                progress,
                policy.problem(),
                isFailing,
                isClosed());
    }

    private Lag lag() {
        return stream().map(ChangeStream::unread).orElse(Lag.NONE).max(stuck);
    }

    boolean isOpening() {
        return isOpening;
    }

    boolean awaitsOffset() {
        return stream().isPresent() && delivery.isAhead();
    }

    void open(@Nullable Map<String, ?> storedOffset, Executor threads) {
        isOpening = true;
        threads.execute(() -> {
            synchronized (this) {
                open(() -> openAt(Offsets.parse(storedOffset)));
                acknowledge(storedOffset);
                isOpening = false;
            }
        });
    }

    private ChangeStream openAt(@Nullable SourceOffset stored) {
        database.checkName();
        Snapshot snapshot = switch (scope.config().snapshotMode()) {
            case NO_DATA -> Snapshot.NEVER;
            case ALWAYS -> builder == null ? Snapshot.ALWAYS : Snapshot.INITIAL; // A failure is no reason for another.
            case INITIAL, INITIAL_ONLY, WHEN_NEEDED -> Snapshot.INITIAL;
        };
        Start start =
                new Start(true, stored == null ? null : stored.position(), startsAfresh ? Afresh.ALWAYS : Afresh.NEVER);
        ChangeStream stream = source.open(scope.config()
                .streams()
                .options(database)
                .withSnapshot(snapshot)
                .from(start, this::wake));
        if (builder == null || startsAfresh) {
            LOG.info("Following {}", database.file());
        }
        builder = new RecordBuilder(database, stream, scope.records(), stored != null);
        delivery.resumeAt(stored);
        startsAfresh = false;
        return stream;
    }

    void acknowledge(@Nullable Map<String, ?> storedOffset) {
        withStream(stream -> delivery.acknowledge(stream, Offsets.parse(storedOffset)));
    }

    void poll(Batch batch) {
        takeTurn(() -> withStream(stream -> read(stream, batch)));
    }

    private void read(ChangeStream stream, Batch batch) {
        hasWork = false;
        Lag unread = stream.unread();
        List<Event> events = stream.poll(batch.room());
        for (Event event : snapshotOnly ? throughLastSnapshot(events, stream) : events) {
            if (delivery.isNew(event)) {
                deliver(event, unread.including(event.transaction().seenAtMillis()), batch);
            }
        }
        if (isLeaving() && !hasWork && !stream.awaitsEvents()) {
            letGo();
        }
    }

    private void deliver(Event event, Lag lag, Batch batch) {
        try {
            if (delivery.add(event, Objects.requireNonNull(builder), batch)) {
                batch.addLag(lag);
                recovered();
            }
        } catch (RuntimeException e) {
            stuck = stuck.max(lag);
            scope.counters().countFailure(event);
            progress.reach(event);
            throw e;
        }
        progress.count(event);
    }

    /** Looks after a database that may have nothing to deliver. Called about once a second. */
    void tend() {
        withStream(stream -> {
            stream.lookAhead();
            progress.report(stream);
            if (database.isRemoved() && !stream.status().snapshotPending() && !hasWork && !delivery.isAhead()) {
                source.forget();
                letGo();
                LOG.info("Deleted the rows and the store of {}", database.file());
            } else if (snapshotOnly && !stream.status().snapshotPending()) {
                LOG.info("Letting go of {}, as snapshot.mode is initial_only", database.file());
                letGo();
            } else if (isLevel(stream)) {
                recovered();
            }
        });
    }

    /** A stream that has just been opened may not have come to what has failed before. */
    private boolean isLevel(ChangeStream stream) {
        Status status = stream.status();
        return !hasWork
                && status.state() == Status.State.FOLLOWING
                && !status.snapshotPending()
                && !stream.awaitsEvents();
    }

    /** The database has delivered an event, or is level with none to deliver. */
    private void recovered() {
        if (policy.recovered()) {
            LOG.info("{} is being followed again", database.file());
            stuck = Lag.NONE;
        }
    }

    /** Does something to a stream, unless it has been closed. A failure counts as one of that stream. */
    void ifOpen(ChangeStream stream, Runnable work) {
        withStream(open -> {
            if (open.equals(stream)) {
                work.run();
            }
        });
    }

    /** Closes once the commits that are already journalled have been delivered. */
    @Override
    public synchronized void leave() {
        super.leave();
        letGoUnlessOwing();
    }

    private void letGoUnlessOwing() {
        if (isLeaving() && (stream().isEmpty() || database.isRemoved()) && !stopped) {
            letGo();
        }
    }

    private void letGo() {
        close();
        closeQuietly(source::close);
    }

    /** Ends the task's part; see {@link StreamSource#handOver}. One that has given up goes on showing that. */
    synchronized void stop(boolean inOutage, Runnable released) {
        stopped = true;
        if (isClosed() || isLeaving() || database.isRemoved()) {
            letGo();
            released.run();
        } else {
            stuck = lag();
            if (!hasGivenUp()) {
                close();
            }
            source.handOver(inOutage, released);
        }
    }

    @Override
    public synchronized void fail(RuntimeException cause) {
        if (isClosed() || hasGivenUp()) {
            return;
        }
        stuck = lag().including(System.currentTimeMillis());
        delivery.dropWaiting();
        super.fail(cause instanceof StreamLostException lost ? meet(lost) : cause);
        letGoUnlessOwing();
    }

    /** Has the next stream start afresh if that is allowed, and otherwise names the remedy. */
    private RuntimeException meet(StreamLostException lost) {
        if (scope.config().snapshotMode() != SnapshotMode.WHEN_NEEDED) {
            String remedy = lost instanceof StoreLostException
                    ? " Put it back, or start afresh with a new snapshot, which does not report the rows "
                            + "deleted meanwhile: reset the connector's offsets, or set snapshot.mode=when_needed."
                    : " Set snapshot.mode=when_needed to start afresh with a new snapshot, which does not report the rows deleted meanwhile.";
            return new RowtailException(lost.getMessage() + remedy, lost);
        }
        if (!startsAfresh) {
            LOG.warn("Starting {} afresh; rows deleted meanwhile will not be reported", database.file());
            startsAfresh = true;
        }
        return lost;
    }

    /** A loss gets here only if the next stream starts afresh. */
    @Override
    protected boolean isWorthRetrying(RuntimeException cause, boolean hasBeenOpen) {
        return scope.config().isFleet() || cause instanceof RetriableException || cause instanceof StreamLostException;
    }

    @Override
    protected void gaveUp(RuntimeException cause) {
        failTask.accept(cause);
    }

    @Override
    public synchronized void close() {
        delivery.dropWaiting();
        closeQuietly(super::close);
    }

    /** The other databases still have to be closed. */
    private void closeQuietly(Runnable close) {
        try {
            close.run();
        } catch (RuntimeException e) {
            LOG.warn("Could not close {} cleanly", database.file(), e);
        }
    }

    /** Changes that precede a snapshot are sent too: its offset would pass them, and they would be lost for good. */
    private static List<Event> throughLastSnapshot(List<Event> events, ChangeStream stream) {
        int end = events.size();
        if (!stream.status().snapshotPending()) {
            while (end > 0 && !events.get(end - 1).inSnapshot()) {
                end--;
            }
        }
        return events.subList(0, end);
    }

    @Override
    public void wake() {
        hasWork = true;
        super.wake();
    }

    @Override
    protected void queueTurn() {
        ready.accept(this);
    }
}
