package io.rowtail.connect.task;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.StreamLostException;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.connect.config.SnapshotMode;
import io.rowtail.store.StoreBusyException;
import io.rowtail.store.StoreLostException;
import io.rowtail.support.Backoff;
import io.rowtail.support.LastProblem;
import java.nio.file.Path;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when one database is opened, and what its failure means, in either capture mode. It logs each cause once.
 * Only {@link #decide} and {@link #recovered} need its runner's lock.
 */
final class FailurePolicy {
    private static final Logger LOG = LoggerFactory.getLogger(FailurePolicy.class);
    private static final long FIRST_RETRY_MILLIS = 250;
    private static final long LAST_RETRY_MILLIS = 10_000;

    sealed interface Decision {}

    /** Once the policy {@link #allowsOpening}. */
    record Reopen(boolean afresh) implements Decision {}

    record FailTask(RuntimeException cause) implements Decision {}

    private final Path file;
    private final ConnectorConfig config;
    private final Backoff backoff;
    private final LastProblem problem = new LastProblem();

    FailurePolicy(NamedDatabase database, TaskScope scope) {
        file = database.file();
        config = scope.config();
        backoff = new Backoff(FIRST_RETRY_MILLIS, LAST_RETRY_MILLIS, scope.clock());
        if (database.isRemoved()) {
            int delayMillis = config.getInt(Settings.REMOVED_DELAY);
            LOG.warn("{} has been removed. Unless it is back in {} ms, its rows are deleted.", file, delayMillis);
            backoff.pauseFor(delayMillis);
        }
    }

    boolean allowsOpening() {
        return backoff.isOver();
    }

    Decision decide(RuntimeException cause) {
        if (cause instanceof RetriableException) {
            // A lock, or an abandoned task that still has the store: neither lasts, so the pause does not grow.
            note(cause, cause instanceof StoreBusyException ? "Waiting for the store of {}: {}" : "Waiting for {}: {}");
            backoff.pauseFor(FIRST_RETRY_MILLIS);
            return new Reopen(false);
        }
        backoff.grow();
        if (cause instanceof StreamLostException && config.snapshotMode() == SnapshotMode.WHEN_NEEDED) {
            note(cause, "Starting {} afresh; rows deleted meanwhile will not be reported: {}");
            return new Reopen(true);
        }
        RuntimeException explained = cause instanceof StreamLostException lost ? withRemedy(lost) : cause;
        if (!config.isFleet()) {
            return new FailTask(explained);
        }
        note(explained, "Cannot follow {}, and will keep trying: {}");
        return new Reopen(false);
    }

    /** The database has delivered an event, or is level with none to deliver. */
    void recovered() {
        if (isFailing()) {
            LOG.info("{} is being followed again", file);
            problem.clear();
            backoff.reset();
        }
    }

    Optional<String> problem() {
        return problem.get();
    }

    boolean isFailing() {
        return problem.get().isPresent();
    }

    private void note(RuntimeException cause, String format) {
        boolean explained = cause instanceof RowtailException;
        String message = explained ? cause.getMessage() : cause.toString();
        if (problem.set(message)) {
            LOG.warn(format, file, message, explained ? null : cause);
        }
    }

    private static RowtailException withRemedy(StreamLostException lost) {
        String remedy = lost instanceof StoreLostException
                ? " Put it back, or start afresh with a new snapshot, which does not report the rows "
                        + "deleted meanwhile: reset the connector's offsets, or set snapshot.mode=when_needed."
                : " Set snapshot.mode=when_needed to start afresh with a new snapshot, which does not report the rows deleted meanwhile.";
        return new RowtailException(lost.getMessage() + remedy, lost);
    }
}
