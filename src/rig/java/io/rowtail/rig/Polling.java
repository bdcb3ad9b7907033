package io.rowtail.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Predicate;

/** Waits for a condition. The tests use Awaitility for that, but the quickstart must run without their libraries. */
final class Polling {
    private static final long INTERVAL_MILLIS = 100;

    interface Probe<T> {
        T read() throws IOException, InterruptedException;
    }

    private Polling() {}

    /** The first reading that passes the test. */
    static <T> T until(String goal, Duration limit, Probe<T> probe, Predicate<T> reached) {
        Instant deadline = Instant.now().plus(limit);
        try {
            while (true) {
                T reading = probe.read();
                if (reached.test(reading)) {
                    return reading;
                }
                if (Instant.now().isAfter(deadline)) {
                    throw new IllegalStateException("Gave up waiting for %s; last saw %s".formatted(goal, reading));
                }
                Thread.sleep(INTERVAL_MILLIS);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for " + goal, e);
        }
    }
}
