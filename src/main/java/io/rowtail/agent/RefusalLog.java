package io.rowtail.agent;

import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.Map;

/** Logs the first refusals of each minute, and counts the rest. No bearer's use up another's lines. Thread-safe. */
final class RefusalLog {
    private static final System.Logger LOG = System.getLogger(RefusalLog.class.getName());
    private static final int LINES = 10;

    private final Map<String, Long> counts = new HashMap<>();

    synchronized void add(String bearer, String line) {
        if (counts.merge(bearer, 1L, Long::sum) <= LINES) {
            LOG.log(Level.WARNING, () -> line);
        }
    }

    synchronized void endMinute() {
        counts.forEach((bearer, count) -> {
            if (count > LINES) {
                LOG.log(
                        Level.WARNING,
                        () -> "Refused %d more requests of %s in the last minute".formatted(count - LINES, bearer));
            }
        });
        counts.clear();
    }
}
