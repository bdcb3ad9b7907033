package io.rowtail.cli.source;

import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.store.Position;
import java.util.List;

/** A command's {@link io.rowtail.capture.stream.ChangeStream}, together with whatever keeps it going. */
public interface FollowedDatabase extends AutoCloseable {
    /** Does not wait. */
    List<Event> poll(int maxEvents);

    void acknowledge(Position position);

    /** Safe on any thread. */
    Status status();

    @Override
    void close();
}
