package io.rowtail.connect.task;

import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.metrics.Counters;
import io.rowtail.connect.record.RecordScope;
import java.util.function.LongSupplier;

/**
 * What the databases of one task share.
 *
 * @param clock as {@link System#nanoTime}
 */
record TaskScope(
        ConnectorConfig config,
        RecordScope records,
        Counters counters,
        WholeTransactions transactions,
        LongSupplier clock) {
    static TaskScope of(ConnectorConfig config, boolean wholeTransactions, LongSupplier clock) {
        Counters counters = new Counters();
        return new TaskScope(
                config,
                RecordScope.of(config, config.selection(), counters.misfits, counters.adjusted),
                counters,
                new WholeTransactions(wholeTransactions, config.transactionMaxBytes()),
                clock);
    }
}
