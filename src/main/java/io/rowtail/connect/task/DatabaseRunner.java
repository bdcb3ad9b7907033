package io.rowtail.connect.task;

import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.Lag;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Offsets;
import io.rowtail.connect.config.SnapshotMode;
import io.rowtail.connect.config.SourceOffset;
import io.rowtail.connect.metrics.DatabaseState;
import io.rowtail.connect.metrics.ProgressLog;
import io.rowtail.connect.record.RecordBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One database for the life of a task: opens its stream, reads it, and opens it again as its {@link FailurePolicy}
 * says. The task's thread polls and the {@link MaintenanceThread} opens and acknowledges, under this object's lock.
 * Opening can take long, so the others take the lock only if there is a stream.
 */
final class DatabaseRunner {
    private static final Logger LOG = LoggerFactory.getLogger(DatabaseRunner.class);

    private sealed interface State {}

    private record Waiting(OpenReason reason) implements State {}

    private record Opening(OpenReason reason) implements State {}

    private record Streaming(ChangeStream stream, RecordBuilder builder) implements State {}

    /** It has failed the task, and only records. */
    private record Failed() implements State {}

    private record Closed() implements State {}

    final NamedDatabase database;
    final Delivery delivery;
    private final TaskScope scope;
    private final StreamSource source;
    private final Consumer<DatabaseRunner> wakeUp;
    private final Consumer<RuntimeException> failTask;
    private final boolean snapshotOnly;
    private final FailurePolicy policy;
    private final ProgressLog progress;
    private volatile State state = new Waiting(OpenReason.START);
    private volatile boolean leaving;
    private boolean stopped;

    /** Whether the stream may have more to deliver. */
    private volatile boolean hasWork;

    /** While it is failing: of the commits that this keeps waiting, or else since it began to fail. */
    private volatile Lag stuck = Lag.NONE;

    DatabaseRunner(
            NamedDatabase database,
            Delivery delivery,
            TaskScope scope,
            StreamSource source,
            Consumer<DatabaseRunner> wakeUp,
            Consumer<RuntimeException> failTask) {
        this.database = database;
        this.scope = scope;
        this.source = source;
        this.wakeUp = wakeUp;
        this.failTask = failTask;
        snapshotOnly = scope.config().snapshotMode() == SnapshotMode.INITIAL_ONLY;
        policy = new FailurePolicy(database, scope);
        progress = new ProgressLog(database.name());
        this.delivery = delivery;
    }

    Optional<ChangeStream> stream() {
        return state instanceof Streaming open ? Optional.of(open.stream) : Optional.empty();
    }

    boolean isClosed() {
        return state instanceof Closed;
    }

    boolean isLeaving() {
        return leaving;
    }

    /** Safe on any thread. */
    DatabaseState describe() {
        boolean isFailing = state instanceof Failed || (policy.isFailing() && !isClosed());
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

    boolean isDueToOpen() {
        return state instanceof Waiting && policy.allowsOpening();
    }

    boolean isOpening() {
        return state instanceof Opening;
    }

    boolean awaitsOffset() {
        return state instanceof Streaming && delivery.isAhead();
    }

    synchronized void open(@Nullable Map<String, ?> storedOffset, Executor threads) {
        if (state instanceof Waiting waiting) {
            state = new Opening(waiting.reason);
            threads.execute(() -> open(storedOffset));
        }
    }

    private synchronized void open(@Nullable Map<String, ?> storedOffset) {
        if (!(state instanceof Opening opening)) {
            return;
        }
        try {
            database.checkName();
            SourceOffset stored = Offsets.parse(storedOffset);
            ChangeStream stream = source.open(stored == null ? null : stored.position(), opening.reason, this::wake);
            state = new Streaming(stream, new RecordBuilder(database, stream, scope.records(), stored != null));
            delivery.resumeAt(stored);
            acknowledge(storedOffset);
            wake();
            if (opening.reason != OpenReason.RETRY) {
                LOG.info("Following {}", database.file());
            }
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    void acknowledge(@Nullable Map<String, ?> storedOffset) {
        withStream(open -> delivery.acknowledge(open.stream, Offsets.parse(storedOffset)));
    }

    void poll(Batch batch) {
        withStream(open -> {
            hasWork = false;
            Lag unread = open.stream.unread();
            List<Event> events = open.stream.poll(batch.room());
            for (Event event : snapshotOnly ? throughLastSnapshot(events, open.stream) : events) {
                if (delivery.isNew(event)) {
                    deliver(event, unread.including(event.transaction().seenAtMillis()), open.builder, batch);
                }
            }
            if (leaving && !hasWork && !open.stream.awaitsEvents()) {
                close();
            }
        });
    }

    private void deliver(Event event, Lag lag, RecordBuilder builder, Batch batch) {
        try {
            if (delivery.add(event, builder, batch)) {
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
        withStream(open -> {
            ChangeStream stream = open.stream;
            stream.lookAhead();
            progress.report(stream);
            if (database.isRemoved() && !stream.status().snapshotPending() && !hasWork && !delivery.isAhead()) {
                source.forget();
                close();
                LOG.info("Deleted the rows and the store of {}", database.file());
            } else if (snapshotOnly && !stream.status().snapshotPending()) {
                LOG.info("Letting go of {}, as snapshot.mode is initial_only", database.file());
                close();
            } else if (!hasWork && stream.status().state() == Status.State.FOLLOWING) {
                recovered();
            }
        });
    }

    private void recovered() {
        if (policy.isFailing()) {
            policy.recovered();
            stuck = Lag.NONE;
        }
    }

    /** Does something to a stream, unless it has been closed. A failure counts as one of that stream. */
    void ifOpen(ChangeStream stream, Runnable work) {
        withStream(open -> {
            if (open.stream.equals(stream)) {
                work.run();
            }
        });
    }

    private void withStream(Consumer<Streaming> work) {
        if (state instanceof Streaming) {
            synchronized (this) {
                try {
                    if (state instanceof Streaming open) {
                        work.accept(open);
                    }
                } catch (RuntimeException e) {
                    fail(e);
                }
            }
        }
    }

    /** Closes once the commits that are already journalled have been delivered. */
    synchronized void leave() {
        leaving = true;
        if ((!(state instanceof Streaming) || database.isRemoved()) && !stopped) {
            close();
        }
        wake();
    }

    private void close() {
        moveTo(new Closed());
        closeQuietly(source::close);
    }

    /** Ends the task's part; see {@link StreamSource#handOver}. */
    synchronized void stop(boolean inOutage, Runnable released) {
        stopped = true;
        if (isClosed() || leaving || database.isRemoved()) {
            close();
            released.run();
        } else {
            stuck = lag();
            moveTo(state instanceof Failed ? state : new Closed());
            source.handOver(inOutage, released);
        }
    }

    synchronized void fail(RuntimeException cause) {
        if (isClosed() || state instanceof Failed) {
            return;
        }
        stuck = lag().including(System.currentTimeMillis());
        FailurePolicy.Decision decision = policy.decide(cause);
        if (decision instanceof FailurePolicy.Reopen reopen) {
            // What an open was meant to do, such as to take a snapshot, stands until one has succeeded.
            OpenReason reason = state instanceof Opening opening
                    ? opening.reason
                    : state instanceof Waiting waiting ? waiting.reason : OpenReason.RETRY;
            moveTo(new Waiting(reopen.afresh() ? OpenReason.AFRESH : reason));
        } else if (decision instanceof FailurePolicy.FailTask failure) {
            moveTo(new Failed());
            failTask.accept(failure.cause());
        }
    }

    private void moveTo(State next) {
        State former = state;
        state = next;
        delivery.dropWaiting();
        if (former instanceof Streaming open) {
            closeQuietly(open.stream::close);
        }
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

    private void wake() {
        hasWork = true;
        wakeUp.accept(this);
    }
}
