package io.rowtail.selection;

import io.rowtail.format.Value;
import io.rowtail.schema.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A table's history with the {@link Fingerprints} of its rows.
 *
 * @param scanner shows rows until its visitor returns false
 */
record TableRows(TableHistory history, Consumer<Predicate<long[]>> scanner) {
    private static final int MAX_ROWS = 1_000_000;
    private static final long MAX_BYTES = 256 << 20;
    private static final int SAMPLE_VALUES = 32;
    private static final int MAX_SAMPLE_ROWS = 256;

    /** The rows that a version has, up to a limit that bounds the time of a search. */
    static TableRows in(DatabaseVersion version, Table table, TableHistory history) {
        return new TableRows(history, visitor -> {
            long[] rowsAndBytes = {0, 0};
            version.scan(table, row -> {
                row.values().forEach(value -> rowsAndBytes[1] += Value.size(value));
                return visitor.test(Fingerprints.of(row))
                        && ++rowsAndBytes[0] < MAX_ROWS
                        && rowsAndBytes[1] < MAX_BYTES;
            });
        });
    }

    /** The rows that the history itself has kept. */
    static TableRows remembered(TableHistory history) {
        return new TableRows(history, visitor -> {
            for (long[] row : history.sample()) {
                if (!visitor.test(row)) {
                    return;
                }
            }
        });
    }

    TableRows with(TableHistory newHistory) {
        return new TableRows(newHistory, scanner);
    }

    /** The first rows, and of those that follow within reach, the ones with a value in a column that has few yet. */
    List<long[]> sample(int reach) {
        List<long[]> sample = new ArrayList<>();
        int[] values = new int[history.columns().size()];
        int[] seen = {0};
        scanner.accept(row -> {
            boolean useful = sample.size() < SAMPLE_VALUES;
            boolean enough = true;
            for (int i = 0; i < values.length; i++) {
                useful |= history.columns().get(i).isGiven(row[i]) && values[i]++ < SAMPLE_VALUES;
                enough &= values[i] >= SAMPLE_VALUES;
            }
            if (useful) {
                sample.add(row);
            }
            return !enough && sample.size() < MAX_SAMPLE_ROWS && ++seen[0] < reach;
        });
        return sample;
    }
}
