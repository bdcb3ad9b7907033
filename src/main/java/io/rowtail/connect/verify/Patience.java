package io.rowtail.connect.verify;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Limits a wait by the time for which nothing has moved. */
final class Patience {
    private static final long NAP_NANOS = 200_000_000;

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
    boolean lasts(Object now) {
        if (!now.equals(state)) {
            state = now;
            movedAtNanos = System.nanoTime();
        }
        LockSupport.parkNanos(NAP_NANOS);
        return System.nanoTime() - movedAtNanos < limit.toNanos();
    }
}
