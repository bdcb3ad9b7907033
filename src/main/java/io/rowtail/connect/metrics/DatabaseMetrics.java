package io.rowtail.connect.metrics;

import io.rowtail.capture.Status;
import org.jspecify.annotations.Nullable;

/** One row of the attribute {@code Databases}. JMX needs this to be public, and to have getters. */
public final class DatabaseMetrics {
    private final String state;
    private final String problem;
    private final long lagMillis;
    private final long journalBytes;

    DatabaseMetrics(DatabaseState database) {
        state = state(database, database.stream().orElse(null));
        problem = database.problem()
                .or(() -> database.stream().map(Status::problem))
                .orElse("");
        lagMillis = database.lag().millisAt(System.currentTimeMillis());
        journalBytes = database.recording().map(Status::journalBytes).orElse(0L);
    }

    private static String state(DatabaseState database, @Nullable Status status) {
        if (database.isFailing() || database.isClosed()) {
            return database.isFailing() ? "FAILING" : "CLOSED";
        }
        if (database.database().isRemoved()) {
            return status == null ? "REMOVED" : "DELETING";
        }
        if (status == null) {
            return "OPENING";
        }
        return status.state() == Status.State.FOLLOWING && status.snapshotPending()
                ? "SNAPSHOT"
                : status.state().name();
    }

    public String getState() {
        return state;
    }

    public String getProblem() {
        return problem;
    }

    public long getMilliSecondsBehindSource() {
        return lagMillis;
    }

    public long getJournalBytes() {
        return journalBytes;
    }
}
