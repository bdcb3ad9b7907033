package io.rowtail.diff;

import java.util.concurrent.atomic.AtomicLong;

/** The heap that any number of sorts may take together before they spill to disk. Thread-safe. */
public final class SortBudget {
    private static final long BYTES = 32 << 20;

    private final AtomicLong claimed = new AtomicLong();

    /** Counts the bytes until they are released, and returns whether the budget still holds. */
    boolean claim(long bytes) {
        return claimed.addAndGet(bytes) <= BYTES;
    }

    void release(long bytes) {
        claimed.addAndGet(-bytes);
    }
}
