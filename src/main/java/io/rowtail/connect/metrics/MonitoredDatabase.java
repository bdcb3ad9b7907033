package io.rowtail.connect.metrics;

import io.rowtail.capture.Status;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.connect.config.NamedDatabase;
import java.util.Optional;
import java.util.OptionalLong;

/** What the metrics ask of a database, on any thread. */
public interface MonitoredDatabase {
    NamedDatabase database();

    /** Why it is failing, if it will be tried again. */
    Optional<String> problem();

    /** Empty while the database is not open. */
    Optional<ChangeStream> stream();

    /** Empty unless it is being recorded, which it can be without a stream. */
    Optional<Status> recording();

    /** When the oldest commit was seen that the task has not passed on. */
    OptionalLong oldestUnreadMillis();

    ProgressLog progress();

    /** Whether it has failed, and not recovered. */
    boolean isFailing();

    /** Whether the task is done with it. */
    boolean isClosed();
}
