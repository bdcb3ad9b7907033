package io.rowtail.capture;

import io.rowtail.diff.Change;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Numbers changes and gathers them as events. It holds one back, until it knows whether that ends its transaction. */
final class Batcher {
    private static final int MAX_BATCH_BYTES = 4 << 20;
    private static final int VALUE_OVERHEAD_BYTES = 32;

    private final List<Event.Total> totals = new ArrayList<>();
    private List<Event> batch = new ArrayList<>();
    private long batchBytes;
    private @Nullable Event held;
    private @Nullable String table;
    private long order;
    private long tableOrder;

    /** Counts a row change of a commit, whether it is delivered now or was before a restart. */
    void count(RowChange change) {
        String name = change.table().name();
        if (!name.equals(table)) {
            closeTable();
            table = name;
        }
        order++;
        tableOrder++;
    }

    void add(Transaction transaction, Change change, int section, long index) {
        release();
        held = new Event(transaction, change, section, index, order, tableOrder, null);
        if (change instanceof RowChange rows) {
            batchBytes += bytes(rows.before()) + bytes(rows.after());
        }
    }

    void endTransaction() {
        closeTable();
        Event last = held;
        if (last != null) {
            held = null;
            batch.add(new Event(
                    last.transaction(),
                    last.change(),
                    last.section(),
                    last.index(),
                    last.order(),
                    last.tableOrder(),
                    List.copyOf(totals)));
        }
        totals.clear();
        order = 0;
    }

    /** Lets the held event go as one that is not the last. */
    void release() {
        if (held != null) {
            batch.add(held);
            held = null;
        }
    }

    boolean isFull(int maxEvents) {
        return batch.size() >= maxEvents || (batchBytes >= MAX_BATCH_BYTES && !batch.isEmpty());
    }

    List<Event> take() {
        if (batch.isEmpty()) {
            return List.of();
        }
        List<Event> taken = batch;
        batch = new ArrayList<>();
        batchBytes = 0;
        return taken;
    }

    private void closeTable() {
        if (table != null) {
            totals.add(new Event.Total(table, tableOrder));
        }
        table = null;
        tableOrder = 0;
    }

    private static long bytes(@Nullable Row row) {
        long bytes = 0;
        for (int i = 0; row != null && i < row.values().size(); i++) {
            bytes += VALUE_OVERHEAD_BYTES + Value.size(row.values().get(i));
        }
        return bytes;
    }
}
