package io.rowtail.threephase.stream;

import io.rowtail.Scheduler;
import io.rowtail.capture.ChangeStream;
import io.rowtail.capture.Databases;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.StreamOptions;
import io.rowtail.capture.StreamProgress;
import io.rowtail.diff.Row;
import io.rowtail.schema.Table;
import io.rowtail.store.Position;
import io.rowtail.threephase.table.Pace;
import io.rowtail.threephase.table.PhaseScan;
import io.rowtail.threephase.table.PhasedTable;
import io.rowtail.threephase.table.SourceDatabase;
import io.rowtail.threephase.table.SqlSession;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Captures three-phase tables. Each changeset or snapshot is one transaction of the stream. It is cleaned up, and the
 * next one begun, only once its last event is acknowledged. The caller keeps the position. {@link ChangeFilter#guard}
 * is not asked, since no commits are seen.
 */
public final class ThreePhaseStream implements ChangeStream {
    /** Short, since the reader's thread has other work, and the step is simply tried again. */
    private static final Duration LOCK_WAIT = Duration.ofMillis(50);

    /** Each look takes a read lock, which outside WAL mode holds up a writer for a moment. */
    private static final Duration IDLE_INTERVAL = Duration.ofMillis(100);

    private sealed interface Phase {}

    private record Pausing(long untilNanos) implements Phase {}

    private record Sending(TransactionReader reader) implements Phase {}

    private final Databases.Reservation reservation;
    private final SourceDatabase source;
    private final StreamOptions options;
    private final Scheduler timer;
    private final ChangesetFeed feed;
    private Phase phase;
    private @Nullable Position stored;
    private boolean snapshotPending = true;
    private volatile StreamProgress progress;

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
        phase = new Pausing(timer.nanoTime());
        stored = options.start().position();
        progress = describe();
    }

    /** The database remembers how far the stream has come, under the name of the reader. */
    public static ThreePhaseStream open(Path file, String reader, StreamOptions options, Scheduler timer) {
        Databases.Reservation reservation = Databases.reserve(file);
        SqlSession session = null;
        try {
            session = new SqlSession(file, LOCK_WAIT);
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
        if (phase instanceof Pausing pausing && timer.nanoTime() - pausing.untilNanos >= 0) {
            phase = step();
        }
        List<Event> events = phase instanceof Sending sending ? send(sending.reader, maxEvents) : List.of();
        progress = describe();
        return events;
    }

    private Phase step() {
        ChangesetFeed.Outcome outcome = feed.next();
        if (outcome instanceof ChangesetFeed.Ready ready) {
            return new Sending(new TransactionReader(source, options.filter(), ready, feed::checkCursor, stored));
        }
        boolean isIdle = outcome == ChangesetFeed.NotReady.IDLE;
        snapshotPending &= !isIdle;
        long pauseNanos = (isIdle ? IDLE_INTERVAL : source.pace().pause()).toNanos();
        Pausing pausing = new Pausing(timer.nanoTime() + pauseNanos);
        timer.schedule(pauseNanos, options.wakeUp());
        return pausing;
    }

    private List<Event> send(TransactionReader reader, int maxEvents) {
        List<Event> events = List.of();
        if (!reader.isDone()) {
            events = reader.read(maxEvents);
            options.wakeUp().run();
        } else if (reader.isCoveredBy(stored)) {
            if (feed.complete(reader.holds(stored))) {
                phase = new Pausing(timer.nanoTime());
            }
            options.wakeUp().run();
        }
        snapshotPending = reader.isSnapshot() && !reader.isDone();
        return events;
    }

    private StreamProgress describe() {
        int tablesLeft = phase instanceof Sending sending ? sending.reader.snapshotTablesLeft() : 0;
        return new StreamProgress(feed.tables().stream().map(Table::name).toList(), snapshotPending, tablesLeft);
    }

    @Override
    public void acknowledge(Position position) {
        stored = position;
        options.wakeUp().run();
    }

    @Override
    public StreamProgress progress() {
        return progress;
    }

    @Override
    public Optional<Status> recording() {
        return Optional.empty();
    }

    @Override
    public List<Row> sample(String table, int limit) {
        PhasedTable found =
                source.database().read(() -> source.catalog().tables().get(table));
        return found == null
                ? List.of()
                : PhaseScan.snapshot(source, found, () -> {}, 0).next().stream()
                        .limit(limit)
                        .map(row -> row.change().row())
                        .toList();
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
