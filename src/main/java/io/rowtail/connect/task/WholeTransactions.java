package io.rowtail.connect.task;

import io.rowtail.RowtailException;
import io.rowtail.capture.Event;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.connect.record.ChangeRecord;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * With transaction.boundary=connector, collects a transaction's records until its last. That costs no extra heap,
 * as the worker keeps every record of an open Kafka transaction anyway. In return no Kafka transaction stays open
 * across polls, where a pause or a slow database would time it out, and a database that fails leaves no part behind.
 */
final class WholeTransactions {
    private final boolean enabled;
    private final long maxBytes;
    private final AtomicLong collectedBytes = new AtomicLong();

    WholeTransactions(boolean enabled, long maxBytes) {
        this.enabled = enabled;
        this.maxBytes = maxBytes;
    }

    /** Whether the records up to this event's have to wait for more. Snapshots go in chunks. */
    boolean mustWait(Event event) {
        return enabled && !event.last() && !event.inSnapshot();
    }

    /** Accounts for more waiting records, and returns their bytes for {@link #release}. */
    long collect(List<ChangeRecord> records, NamedDatabase database) {
        long bytes = records.stream().mapToLong(record -> record.bytes).sum();
        if (collectedBytes.addAndGet(bytes) > maxBytes) {
            release(bytes);
            throw new RowtailException(("A transaction in %s is too large for one Kafka transaction: its records pass "
                            + "%d bytes of heap. Set transaction.boundary=poll until it has been sent, or raise the "
                            + "worker's heap, %s and producer.override.transaction.timeout.ms. None of it has been sent.")
                    .formatted(database.file(), maxBytes, Settings.TRANSACTION_MAX_BYTES));
        }
        return bytes;
    }

    void release(long bytes) {
        collectedBytes.addAndGet(-bytes);
    }
}
