package io.rowtail.connect.verify;

import java.util.function.Consumer;

/** Words the progress of a check. */
record RowCounter(Consumer<String> line) {
    private static final int ROWS_PER_LINE = 10_000;

    void show(String work) {
        line.accept(work);
    }

    /** Run the result for each row. */
    Runnable counting(String work) {
        long[] rows = {0};
        return () -> {
            if (++rows[0] % ROWS_PER_LINE == 0) {
                show("%s: %,d rows".formatted(work, rows[0]));
            }
        };
    }
}
