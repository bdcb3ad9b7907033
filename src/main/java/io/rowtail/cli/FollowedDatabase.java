package io.rowtail.cli;

import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.store.Position;
import java.util.List;

/** A command's {@link io.rowtail.capture.ChangeStream}, together with whatever keeps it going. */
interface FollowedDatabase extends AutoCloseable {
    /** Does not wait. */
    List<Event> poll(int maxEvents);

    void acknowledge(Position position);

    /** Safe on any thread. */
    Status status();

    @Override
    void close();
}
