package io.rowtail.connect.task;

import io.rowtail.capture.Status;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StreamOptions;
import java.util.Optional;

/** Opens one database's stream, again after each failure, and may go on recording in between. Close the stream first. */
interface StreamSource {
    ChangeStream open(StreamOptions options);

    /** Safe on any thread. */
    Optional<Status> recording();

    /**
     * Leaves the database to the next task.
     *
     * @param released runs once that has it, or it has been let go
     */
    void handOver(boolean inOutage, Runnable released);

    void close();

    /** Deletes all that is kept for a removed database, whose deletes are safe. Its stream is still open. */
    void forget();
}
