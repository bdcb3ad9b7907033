package io.rowtail.capture.stream;

import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.store.Position;
import java.util.List;

/** The part of a {@link ChangeStream} that a reader needs who only polls and acknowledges. */
public interface EventSource extends AutoCloseable {
    /** Does not wait. A transaction that yields events is kept until its last event is acknowledged. */
    List<Event> poll(int maxEvents);

    /** Says that all events up to the position are safe, and that the reader has kept it. */
    void acknowledge(Position position);

    /** Safe on any thread. Where the database itself keeps the changes, it is always following, and has no sizes. */
    Status status();

    /** Frees the space of delivered commits in a local store, for a reader that leaves before the background would. */
    default void foldNow() {}

    @Override
    void close();
}
