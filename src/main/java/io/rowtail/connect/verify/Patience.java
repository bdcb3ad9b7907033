package io.rowtail.connect.verify;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Limits a wait by the time for which nothing has moved. */
final class Patience {
    static final long NAP_MILLIS = 200;

    private final Duration limit;
    private @Nullable Object state;
    private long movedAtNanos;

    Patience(Duration limit) {
        this.limit = limit;
    }

    /**
     * Naps, and says whether to wait on.
     *
     * @param now unequal to what it was before, if anything has moved
     */
    boolean lasts(Object now) throws InterruptedException {
        if (!now.equals(state)) {
            state = now;
            movedAtNanos = System.nanoTime();
        }
        Thread.sleep(NAP_MILLIS);
        return System.nanoTime() - movedAtNanos < limit.toNanos();
    }

    static <T> T result(Future<T> work) throws InterruptedException {
        try {
            return work.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        }
    }
}
