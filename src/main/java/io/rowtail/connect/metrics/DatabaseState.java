package io.rowtail.connect.metrics;

import io.rowtail.capture.Status;
import io.rowtail.capture.stream.Lag;
import io.rowtail.connect.config.NamedDatabase;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the metrics know of one of a task's databases.
 *
 * @param stream empty while the database is not open
 * @param recording empty unless it is being recorded, which it can be without a stream
 * @param lag of the commits that the task has not passed on
 * @param problem why it is failing, if it will be tried again
 * @param isFailing whether it has failed, and not recovered
 * @param isClosed whether the task is done with it
 */
public record DatabaseState(
        NamedDatabase database,
        Optional<Status> stream,
        Optional<Status> recording,
        Lag lag,
        ProgressLog progress,
        Optional<String> problem,
        boolean isFailing,
        boolean isClosed) {
    DatabaseMetrics row() {
        return new DatabaseMetrics(
                state(stream.orElse(null)),
                problem.or(() -> stream.map(Status::problem)).orElse(""),
                lag.millisAt(System.currentTimeMillis()),
                recording.map(Status::journalBytes).orElse(0L));
    }

    private String state(@Nullable Status status) {
        if (isFailing || isClosed) {
            return isFailing ? "FAILING" : "CLOSED";
        }
        if (database.isRemoved()) {
            return status == null ? "REMOVED" : "DELETING";
        }
        if (status == null) {
            return "OPENING";
        }
        return status.state() == Status.State.FOLLOWING && status.snapshotPending()
                ? "SNAPSHOT"
                : status.state().name();
    }

    boolean isWaiting() {
        return stream.filter(status -> status.state() == Status.State.WAITING).isPresent();
    }
}
