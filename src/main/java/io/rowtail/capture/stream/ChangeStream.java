package io.rowtail.capture.stream;

import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.mapping.Survey;
import io.rowtail.store.Position;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The changes of one database, however they are captured. A stream runs its {@link StreamOptions#wakeUp} whenever
 * {@link #poll} has something to do. Only {@link #status} and {@link #unread} may be called while another method
 * runs.
 *
 * <p>After a failure, close it. Opening it again can help unless that was a {@link io.rowtail.StreamLostException}, and
 * soon will after a {@link io.rowtail.RetriableException}.
 */
public interface ChangeStream extends AutoCloseable {
    /** Does not wait. A transaction that yields events is kept until its last event is acknowledged. */
    List<Event> poll(int maxEvents);

    /** Says that all events up to the position are safe, and that the reader has kept it. */
    void acknowledge(Position position);

    /**
     * Says that the reader needs no event up to the position again, although it keeps an earlier one. Opened there, a
     * stream may leave out the events in between.
     */
    void skipTo(Position position);

    /** Where the database itself keeps the changes, it is always following, and has no sizes. */
    Status status();

    /** Of the commits that have not been polled. They may turn out to have no event. */
    Lag unread();

    /** Keeps {@link #unread} true while nobody polls. Call it about once a second. */
    default void lookAhead() {}

    /** Whether events may be on their way, although {@link #poll} has none yet. A wake-up follows either way. */
    default boolean awaitsEvents() {
        return false;
    }

    /** Answers from all rows that the table has in this database and in the others. It can take as long as a scan. */
    Survey survey(Survey questions, List<Path> others);

    /** The columns of a table that are sent as they are stored, where the stream has been read to. For an agent. */
    default Set<String> unhiddenColumns(String table) {
        return Set.of();
    }

    /** What {@link #putNotes} has stored, in this run or an earlier one. */
    Map<String, String> notes();

    /** Adds or replaces the reader's own notes, durably. */
    void putNotes(Map<String, String> notes);

    /** Takes a signal and puts the notes, together and durably, so that a note can say that the signal is taken. */
    default void signal(SnapshotSignal signal, Map<String, String> notes) {
        throw new UnsupportedOperationException("This stream takes no signals.");
    }

    /** Frees the space of delivered commits in a local store, for a reader that leaves before the background would. */
    default void foldNow() {}

    @Override
    void close();
}
