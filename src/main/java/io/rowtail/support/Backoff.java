package io.rowtail.support;

import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** The pause before something that has failed is tried again. It doubles with each failure in a row, up to a limit. Thread-safe. */
public final class Backoff {
    private final long firstMillis;
    private final long maxMillis;
    private final LongSupplier clock;
    private long millis;
    private long endsAtNanos;

    public Backoff(long firstMillis, long maxMillis) {
        this(firstMillis, maxMillis, System::nanoTime);
    }

    /** @param clock as {@link System#nanoTime} */
    public Backoff(long firstMillis, long maxMillis, LongSupplier clock) {
        this.firstMillis = firstMillis;
        this.maxMillis = maxMillis;
        this.clock = clock;
        endsAtNanos = clock.getAsLong();
    }

    /** 0 until the first {@link #grow}, and after a {@link #reset}. */
    public synchronized long millis() {
        return millis;
    }

    /** Begins the next pause. */
    public synchronized void grow() {
        millis = Math.min(maxMillis, Math.max(firstMillis, 2 * millis));
        pauseFor(millis);
    }

    /** Begins a pause that makes no later one longer. */
    public synchronized void pauseFor(long pauseMillis) {
        endsAtNanos = clock.getAsLong() + TimeUnit.MILLISECONDS.toNanos(pauseMillis);
    }

    public synchronized boolean isOver() {
        return clock.getAsLong() - endsAtNanos >= 0;
    }

    public synchronized void reset() {
        millis = 0;
    }
}
