package io.rowtail.threephase.stream;

import io.rowtail.capture.Databases;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.Lag;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.mapping.Survey;
import io.rowtail.schema.Table;
import io.rowtail.store.Position;
import io.rowtail.support.Scheduler;
import io.rowtail.threephase.table.ConflictException;
import io.rowtail.threephase.table.Pace;
import io.rowtail.threephase.table.SourceDatabase;
import io.rowtail.threephase.table.SqlSession;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Captures three-phase tables. Each changeset or snapshot is one transaction of the stream. It is cleaned up, and the
 * next one begun, only once its last event is acknowledged or skipped. The caller keeps the position.
 */
public final class ThreePhaseStream implements ChangeStream {
    private static final System.Logger LOG = System.getLogger(ThreePhaseStream.class.getName());
    private static final long LOCK_RETRY_NANOS = Duration.ofMillis(10).toNanos();
    /** A lock that lasts longer is the reader's business. */
    private static final long LOCK_LIMIT_NANOS = Duration.ofSeconds(5).toNanos();

    /** Each look takes a read lock, which outside WAL mode holds up a writer for a moment. */
    private static final Duration IDLE_INTERVAL = Duration.ofMillis(100);

    private final Databases.Reservation reservation;
    private final SourceDatabase source;
    private final StreamOptions options;
    private final Scheduler timer;
    private final ChangesetFeed feed;
    private final PhasedHiding hiding;
    private final ChangeWatch changes;
    private @Nullable TransactionReader sending;
    private long skippedChanges;
    private long pausedUntilNanos;
    private OptionalLong lockedSinceNanos = OptionalLong.empty();
    private @Nullable Position stored;
    private @Nullable Position skipped;
    private boolean snapshotPending = true;
    private volatile Status progress;

    private ThreePhaseStream(
            Databases.Reservation reservation,
            SqlSession session,
            String reader,
            StreamOptions options,
            Scheduler timer) {
        this.reservation = reservation;
        this.options = options;
        this.timer = timer;
        source = new SourceDatabase(session, Pace.POLITE);
        feed = new ChangesetFeed(source, reader, options);
        hiding = new PhasedHiding(source, reader, options.filter().selection(), feed);
        changes = new ChangeWatch(session);
        pausedUntilNanos = timer.nanoTime();
        stored = options.start().position();
        progress = describe();
    }

    /**
     * The database remembers how far the stream has come, under the name of the reader.
     *
     * @param lockWait how long a call may wait for the application's locks; a step that meets one is tried again
     */
    public static ThreePhaseStream open(
            Path file, String reader, StreamOptions options, Duration lockWait, Scheduler timer) {
        Databases.Reservation reservation = Databases.reserve(file);
        SqlSession session = null;
        try {
            session = new SqlSession(file, lockWait);
            ThreePhaseStream stream = new ThreePhaseStream(reservation, session, reader, options, timer);
            options.wakeUp().run();
            return stream;
        } catch (RuntimeException e) {
            try (reservation;
                    SqlSession unused = session) {
                throw e;
            }
        }
    }

    @Override
    public List<Event> poll(int maxEvents) {
        long start = timer.nanoTime();
        if (start - pausedUntilNanos < 0) {
            return List.of();
        }
        try {
            if (sending == null) {
                step();
            }
            List<Event> events = sending == null ? List.of() : send(sending, maxEvents);
            lockedSinceNanos = OptionalLong.empty();
            return events;
        } catch (ConflictException.Locked e) {
            putOff(e, start);
            return List.of();
        } finally {
            progress = describe();
        }
    }

    private void putOff(ConflictException.Locked lock, long triedAtNanos) {
        if (lockedSinceNanos.isEmpty()) {
            lockedSinceNanos = OptionalLong.of(triedAtNanos);
            LOG.log(
                    System.Logger.Level.DEBUG,
                    "Putting off a step, as {0} is locked",
                    source.database().file());
        } else if (triedAtNanos - lockedSinceNanos.getAsLong() > LOCK_LIMIT_NANOS) {
            throw lock;
        }
        // A step that fails only as it commits has held up the application, and the reader's other databases.
        pause(Math.max(LOCK_RETRY_NANOS, 4 * (timer.nanoTime() - triedAtNanos)));
    }

    private void step() {
        String version = changes.version();
        ChangesetFeed.Outcome outcome = feed.next();
        if (outcome instanceof ChangesetFeed.Ready ready) {
            sending = new TransactionReader(source, options.filter(), hiding, ready, feed::checkCursor, stored);
            changes.begun(ready.open().atMillis(), sending.isSnapshot() ? null : version);
        } else if (outcome == ChangesetFeed.NotReady.IDLE) {
            snapshotPending = false;
            changes.noneUpTo(version);
            pause(IDLE_INTERVAL.toNanos());
        } else {
            pause(source.pace().pause().toNanos());
        }
    }

    private void pause(long nanos) {
        pausedUntilNanos = timer.nanoTime() + nanos;
        timer.schedule(nanos, options.wakeUp());
    }

    private List<Event> send(TransactionReader reader, int maxEvents) {
        List<Event> events = List.of();
        if (!reader.isDone()) {
            events = reader.read(maxEvents);
            options.wakeUp().run();
        } else if (reader.isCoveredBy(stored) || reader.isCoveredBy(skipped)) {
            feed.complete(reader.holds(stored));
            skippedChanges += reader.skipped();
            sending = null;
            options.wakeUp().run();
        }
        if (reader.isDone()) {
            changes.read();
        }
        snapshotPending = reader.isSnapshot() && !reader.isDone();
        return events;
    }

    private Status describe() {
        int tablesLeft = sending == null ? 0 : sending.snapshotTablesLeft();
        return Status.UNREAD
                .withProgress(
                        feed.tables().stream().map(Table::name).toList(),
                        snapshotPending,
                        tablesLeft,
                        hiding.withheld())
                .withSkipped(skippedChanges);
    }

    @Override
    public void acknowledge(Position position) {
        stored = position;
        options.wakeUp().run();
    }

    @Override
    public void skipTo(Position position) {
        skipped = position;
        options.wakeUp().run();
    }

    @Override
    public Lag unread() {
        return changes.lag();
    }

    @Override
    public void lookAhead() {
        changes.look();
    }

    @Override
    public Status status() {
        return progress;
    }

    @Override
    public Survey survey(Survey questions, List<Path> others) {
        PhasedSurvey.add(source.database().file(), questions);
        others.forEach(other -> PhasedSurvey.add(other, questions));
        return questions;
    }

    @Override
    public Map<String, String> notes() {
        return feed.notes();
    }

    @Override
    public void putNotes(Map<String, String> notes) {
        feed.putNotes(notes);
    }

    @Override
    public void close() {
        try (reservation) {
            source.database().close();
        }
    }
}
