package io.rowtail.connect.verify;

import java.util.ArrayList;
import java.util.List;

/**
 * Compares one database's tables until there is a verdict on each. A table is equal once each of its rows in the sink is a
 * version that the source has had since the snapshot. A row differs if two comparisons find it wrong in the same way,
 * although the source has left it alone, and all that was in {@link Transit} has arrived in between.
 */
final class DatabaseCheck {
    private static final long MIN_PAUSE_NANOS = 500_000_000;
    private static final int MAX_TRANSITS = 4;

    private final SourceReading source;
    private final Transit transit;
    /** Those that have not been found equal. */
    private final List<TableCheck> open;

    /** It falls as rows arrive. */
    private long fewestMismatches = Long.MAX_VALUE;

    private long nextComparisonNanos;

    DatabaseCheck(SourceReading source, Transit transit) {
        this.source = source;
        this.transit = transit;
        open = new ArrayList<>(source.checks());
    }

    /** Leaves the verdict in each table's check. */
    void run() throws InterruptedException {
        compare();
        settle();
    }

    /** Repairs for as long as that helps. One pass names only so many strays. */
    void repair(RepairSignals signals) throws InterruptedException {
        for (long before = Long.MAX_VALUE; differences() < before; ) {
            before = differences();
            long asked = 0;
            for (TableCheck table : open) {
                asked += signals.send(table);
            }
            if (asked == 0) {
                return;
            }
            // Nothing shows that a signal has been acted on, but its effect.
            Patience waiting = new Patience(transit.patience);
            while (differences() > before - asked && waiting.lasts(fewestMismatches)) {
                compareIfDue("waiting for the repair");
            }
            settle();
        }
    }

    /** It goes on comparing while it waits, since rows that arrive need no proof. */
    private void settle() throws InterruptedException {
        for (int transits = 0; !open.isEmpty(); transits++) {
            if (transits == MAX_TRANSITS) {
                throw new StalledException(
                        "Some rows keep changing, and the sink has none of the versions that were seen. Run it again at a quieter time.");
            }
            open.forEach(TableCheck::expectAll);
            transit.await(
                    source.delivery(), open.stream().map(table -> table.topic).toList(), () -> {
                        compareIfDue("waiting for the rows that are on their way");
                        return open.isEmpty() ? null : fewestMismatches;
                    });
            compare();
            if (open.stream().allMatch(table -> table.found.count() > 0)) {
                open.stream()
                        .filter(table -> table.found.stray.count > 0)
                        .forEach(table -> transit.refuseOtherSources(source.database, table.topic));
                return;
            }
        }
    }

    private void compareIfDue(String waitingFor) throws InterruptedException {
        source.catchUp(waitingFor);
        if (System.nanoTime() - nextComparisonNanos > 0) {
            compare();
        }
    }

    private void compare() throws InterruptedException {
        long start = System.nanoTime();
        for (TableCheck table : open) {
            table.compare(source);
        }
        open.removeIf(table -> table.found.mismatches == 0);
        fewestMismatches = Math.min(
                fewestMismatches,
                open.stream().mapToLong(table -> table.found.mismatches).sum());
        long end = System.nanoTime();
        nextComparisonNanos = end + Math.max(MIN_PAUSE_NANOS, 2 * (end - start));
    }

    private long differences() {
        return open.stream().mapToLong(table -> table.found.count()).sum();
    }
}
