package io.rowtail.connect.verify;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Compares one database's tables until there is a verdict on each. A table is equal once each of its rows in the sink is a
 * version that the source has had since the snapshot. A row differs if two comparisons find it wrong in the same way,
 * although the source has left it alone, and all that was in {@link Transit} has arrived in between.
 */
final class DatabaseCheck {
    private static final long MIN_PAUSE_NANOS = 500_000_000;
    private static final int MAX_TRANSITS = 4;

    private final SourceReading source;
    private final @Nullable SinkOffsets offsets;
    private final Duration patience;
    private final RowCounter progress;
    /** Those that have not been found equal. */
    private final List<TableCheck> open;

    /** It falls as rows arrive. */
    private long fewestMismatches = Long.MAX_VALUE;

    private long comparedAtNanos;
    private long pauseNanos;

    DatabaseCheck(
            SourceReading source,
            List<TableCheck> tables,
            @Nullable SinkOffsets offsets,
            Duration patience,
            RowCounter progress) {
        this.source = source;
        this.offsets = offsets;
        this.patience = patience;
        this.progress = progress;
        open = new ArrayList<>(tables);
    }

    /** Leaves the verdict in each table's check. */
    void run() {
        compare();
        settle();
    }

    /** Repairs for as long as that helps. One pass names only so many strays. */
    void repair(RepairSignals signals) throws InterruptedException {
        for (long before = Long.MAX_VALUE; !open.isEmpty() && differences() < before; ) {
            before = differences();
            boolean asked = false;
            for (TableCheck table : open) {
                asked |= table.found.count() > 0 && signals.send(table);
            }
            if (!asked) {
                return;
            }
            long expected = open.stream()
                    .mapToLong(table -> table.found.stray.count - table.found.stray.keys.size())
                    .sum();
            // Nothing shows that a signal has been acted on, but its effect.
            Patience waiting = new Patience(patience);
            while (differences() > expected && waiting.lasts(fewestMismatches)) {
                compareIfDue("waiting for the repair");
            }
            settle();
        }
    }

    private void settle() {
        for (int transits = 0; !open.isEmpty(); transits++) {
            if (transits == MAX_TRANSITS) {
                throw new StalledException(
                        "Some rows keep changing, and the sink has none of the versions that were seen. Run it again at a quieter time.");
            }
            awaitTransit();
            compare();
            if (open.stream().allMatch(table -> table.found.count() > 0)) {
                return;
            }
        }
    }

    /** It goes on comparing, since rows that arrive need no proof. */
    private void awaitTransit() {
        open.forEach(TableCheck::expectAll);
        List<String> topics = open.stream().map(table -> table.topic).toList();
        new Transit(source.delivery(), offsets, topics).await(patience, () -> {
            compareIfDue("waiting for the rows that are on their way");
            return open.isEmpty() ? null : fewestMismatches;
        });
    }

    private void compareIfDue(String waitingFor) {
        progress.show(waitingFor);
        source.catchUp();
        if (System.nanoTime() - comparedAtNanos > pauseNanos) {
            compare();
        }
    }

    private void compare() {
        long start = System.nanoTime();
        for (TableCheck table : open) {
            table.compare(source::catchUp, progress.counting("comparing " + table.table.name()));
        }
        open.removeIf(table -> table.found.mismatches() == 0);
        fewestMismatches = Math.min(
                fewestMismatches,
                open.stream().mapToLong(table -> table.found.mismatches()).sum());
        comparedAtNanos = System.nanoTime();
        pauseNanos = Math.max(MIN_PAUSE_NANOS, 2 * (comparedAtNanos - start));
    }

    private long differences() {
        return open.stream().mapToLong(table -> table.found.count()).sum();
    }
}
