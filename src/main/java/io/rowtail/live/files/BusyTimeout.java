package io.rowtail.live.files;

import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** Waits out a lock that SQLite holds only briefly, as a busy timeout does. */
public final class BusyTimeout {
    private static final long LIMIT_NANOS = 3_000_000_000L;
    private static final long BRIEF_LIMIT_NANOS = 20_000_000;
    private static final long MAX_NAP_NANOS = 1_000_000;
    /** Time also passes while this thread is kept from running, which says nothing of what it waits for. */
    private static final int MIN_ATTEMPTS = 8;

    public interface Attempt {
        boolean succeeds() throws IOException;
    }

    private BusyTimeout() {}

    /** Returns false if the attempt still fails after a few seconds. */
    public static boolean until(Attempt attempt) throws IOException {
        return until(attempt, LIMIT_NANOS);
    }

    /** The same after a few milliseconds, for threads that others depend on. */
    public static boolean briefly(Attempt attempt) throws IOException {
        return until(attempt, BRIEF_LIMIT_NANOS);
    }

    public static boolean until(Attempt attempt, long limitNanos) throws IOException {
        long start = System.nanoTime();
        for (int attempts = 1; !attempt.succeeds(); attempts++) {
            long waited = System.nanoTime() - start;
            if (waited > limitNanos && attempts >= MIN_ATTEMPTS) {
                return false;
            }
            LockSupport.parkNanos(Math.min(MAX_NAP_NANOS, waited / 16));
        }
        return true;
    }
}
