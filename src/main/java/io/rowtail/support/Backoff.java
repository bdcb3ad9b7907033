package io.rowtail.support;

/** A pause that doubles with each failure in a row, up to a limit. Thread-safe. */
public final class Backoff {
    private final long firstMillis;
    private final long maxMillis;
    private long millis;

    public Backoff(long firstMillis, long maxMillis) {
        this.firstMillis = firstMillis;
        this.maxMillis = maxMillis;
    }

    /** 0 until the first {@link #grow}, and after a {@link #reset}. */
    public synchronized long millis() {
        return millis;
    }

    public synchronized void grow() {
        millis = Math.min(maxMillis, Math.max(firstMillis, 2 * millis));
    }

    public synchronized void reset() {
        millis = 0;
    }
}
