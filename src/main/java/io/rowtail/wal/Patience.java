package io.rowtail.wal;

import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** Waits out a lock that SQLite holds only briefly, as a busy timeout does. */
final class Patience {
    private static final long LIMIT_NANOS = 3_000_000_000L;
    private static final long MAX_NAP_NANOS = 1_000_000;

    interface Attempt {
        boolean succeeds() throws IOException;
    }

    private Patience() {}

    /** Returns false if the attempt still fails after a few seconds. */
    static boolean until(Attempt attempt) throws IOException {
        long start = System.nanoTime();
        while (!attempt.succeeds()) {
            long waited = System.nanoTime() - start;
            if (waited > LIMIT_NANOS) {
                return false;
            }
            LockSupport.parkNanos(Math.min(MAX_NAP_NANOS, waited / 16));
        }
        return true;
    }
}
