package io.rowtail.connect.task;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.StreamLostException;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.SnapshotMode;
import io.rowtail.store.StoreBusyException;
import io.rowtail.store.StoreLostException;
import io.rowtail.support.Backoff;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides what a failure of one database means, in either capture mode, and logs each cause once. Guarded by its
 * runner's lock, but for {@link #isFailing} and {@link #problem}.
 */
final class FailurePolicy {
    private static final Logger LOG = LoggerFactory.getLogger(FailurePolicy.class);
    private static final long FIRST_RETRY_MILLIS = 250;
    private static final long LAST_RETRY_MILLIS = 10_000;

    sealed interface Decision {}

    record Reopen(long delayMillis, boolean afresh) implements Decision {}

    record FailTask(RuntimeException cause) implements Decision {}

    private final Path file;
    private final ConnectorConfig config;
    private final Backoff backoff = new Backoff(FIRST_RETRY_MILLIS, LAST_RETRY_MILLIS);
    private volatile @Nullable String problem;

    FailurePolicy(Path file, ConnectorConfig config) {
        this.file = file;
        this.config = config;
    }

    Decision decide(RuntimeException cause) {
        if (cause instanceof RetriableException) {
            // A lock, or an abandoned task that still has the store: neither lasts, so the pause does not grow.
            note(cause, cause instanceof StoreBusyException ? "Waiting for the store of {}: {}" : "Waiting for {}: {}");
            return new Reopen(FIRST_RETRY_MILLIS, false);
        }
        backoff.grow();
        if (cause instanceof StreamLostException && config.snapshotMode() == SnapshotMode.WHEN_NEEDED) {
            note(cause, "Starting {} afresh; rows deleted meanwhile will not be reported: {}");
            return new Reopen(backoff.millis(), true);
        }
        RuntimeException explained = cause instanceof StreamLostException lost ? withRemedy(lost) : cause;
        if (!config.isFleet()) {
            return new FailTask(explained);
        }
        note(explained, "Cannot follow {}, and will keep trying: {}");
        return new Reopen(backoff.millis(), false);
    }

    /** The database has delivered an event, or is level with none to deliver. */
    void recovered() {
        if (problem != null) {
            LOG.info("{} is being followed again", file);
            problem = null;
            backoff.reset();
        }
    }

    Optional<String> problem() {
        return Optional.ofNullable(problem);
    }

    boolean isFailing() {
        return problem != null;
    }

    private void note(RuntimeException cause, String format) {
        boolean explained = cause instanceof RowtailException;
        String message = explained ? cause.getMessage() : cause.toString();
        if (!Objects.equals(message, problem)) {
            LOG.warn(format, file, message, explained ? null : cause);
        }
        problem = message;
    }

    private static RowtailException withRemedy(StreamLostException lost) {
        String remedy = lost instanceof StoreLostException
                ? " Put it back, or start afresh with a new snapshot, which does not report the rows "
                        + "deleted meanwhile: reset the connector's offsets, or set snapshot.mode=when_needed."
                : " Set snapshot.mode=when_needed to start afresh with a new snapshot, which does not report the rows deleted meanwhile.";
        return new RowtailException(lost.getMessage() + remedy, lost);
    }
}
