package io.rowtail.connect.metrics;

import io.rowtail.capture.ChangeStream;
import java.util.Optional;

/** What the metrics ask of a database, on any thread. */
public interface MonitoredDatabase {
    /** Empty while the database is not open. */
    Optional<ChangeStream> stream();

    /** Whether it has failed, and is being retried. */
    boolean isFailing();

    /** Whether the task is done with it. */
    boolean isClosed();
}
