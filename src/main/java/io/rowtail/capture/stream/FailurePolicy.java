package io.rowtail.capture.stream;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.store.StoreBusyException;
import io.rowtail.support.Backoff;
import java.lang.System.Logger.Level;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Says when a stream, or anything else that keeps failing, may be tried again, and logs each cause once. Thread-safe. */
public final class FailurePolicy {
    private static final System.Logger LOG = System.getLogger(FailurePolicy.class.getName());
    private static final long FIRST_PAUSE_MILLIS = 250;

    private final String subject;
    private final Backoff backoff;
    private final AtomicReference<@Nullable String> problem = new AtomicReference<>();

    /**
     * @param subject what the log calls it
     * @param clock as {@link System#nanoTime}
     */
    public FailurePolicy(String subject, long longestPauseMillis, LongSupplier clock) {
        this.subject = subject;
        backoff = new Backoff(FIRST_PAUSE_MILLIS, longestPauseMillis, clock);
    }

    /** For what does not pause longer and longer. */
    public FailurePolicy(String subject) {
        this(subject, 0, System::nanoTime);
    }

    public boolean allowsOpening() {
        return backoff.isOver();
    }

    public void pauseFor(long millis) {
        backoff.pauseFor(millis);
    }

    /** Begins the pause before the next attempt. */
    public void note(RuntimeException cause) {
        String format;
        if (cause instanceof RetriableException) {
            // Such as a lock, or an abandoned task that still has the store. It does not last, so the pause does not
            // grow.
            backoff.pauseFor(FIRST_PAUSE_MILLIS);
            format = cause instanceof StoreBusyException ? "Waiting for the store of %s: %s" : "Waiting for %s: %s";
        } else {
            backoff.grow();
            format = "Cannot follow %s, and will keep trying: %s";
        }
        boolean isExplained = cause instanceof RowtailException;
        String message = isExplained ? cause.getMessage() : cause.toString();
        if (!Objects.equals(problem.getAndSet(message), message)) {
            LOG.log(Level.WARNING, () -> format.formatted(subject, message), isExplained ? null : cause);
        }
    }

    /** The stream has shown that it works, which opening it does not prove. Returns whether that is news. */
    public boolean recovered() {
        boolean wasFailing = problem().isPresent();
        if (wasFailing) {
            problem.set(null);
            backoff.reset();
        }
        return wasFailing;
    }

    /** For a chore that is repeated at a pace of its own, such as listing databases. */
    public void attempt(Runnable chore) {
        try {
            chore.run();
            recovered();
        } catch (RowtailException e) {
            note(e);
        }
    }

    /** The latest cause, until the stream has {@link #recovered}. */
    public Optional<String> problem() {
        return Optional.ofNullable(problem.get());
    }
}
