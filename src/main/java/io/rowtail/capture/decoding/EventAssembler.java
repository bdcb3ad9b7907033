package io.rowtail.capture.decoding;

import io.rowtail.RowtailException;
import io.rowtail.capture.Event;
import io.rowtail.capture.Transaction;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.diff.Change;
import io.rowtail.diff.ParkedChange;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.diff.SpillSpace;
import io.rowtail.format.Value;
import io.rowtail.store.Position;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns a transaction's changes into events, for every way of capturing: filters them, numbers them, and leaves out
 * those that were delivered before a restart. It keeps the latest pending, until it knows whether that ends its transaction.
 */
public final class EventAssembler {
    private static final int MAX_BATCH_BYTES = 4 << 20;
    private static final long MAX_PENDING_BYTES = Runtime.getRuntime().maxMemory() / 256;
    private static final int VALUE_OVERHEAD_BYTES = 32;

    private final ChangeFilter filter;
    private final List<Event.Total> totals = new ArrayList<>();
    private List<Event> batch = new ArrayList<>();
    private long batchBytes;
    private @Nullable Event pending;
    /** The content of the pending event's rows, if that has only their outline. */
    private @Nullable ParkedChange parked;

    private @Nullable String table;
    private long order;
    private long tableOrder;
    private long skipped;

    public EventAssembler(ChangeFilter filter) {
        this.filter = filter;
    }

    /**
     * Takes a transaction's next change, and returns whether that makes an event.
     *
     * @param resumeAt where the reader is, if that lies in this transaction
     */
    public boolean add(Transaction transaction, Change change, int section, long index, @Nullable Position resumeAt) {
        if (!transaction.kind().isSnapshot() || (change instanceof SchemaChange && !filter.announcesSnapshots())) {
            if (!filter.changes().test(change)) {
                skipped += change instanceof RowChange ? 1 : 0;
                return false;
            }
            if (change instanceof RowChange) {
                count(change.table().name());
            }
        }
        if (resumeAt != null
                && (section != resumeAt.section() ? section < resumeAt.section() : index < resumeAt.index())) {
            return false;
        }
        release();
        pending = new Event(transaction, change, section, index, order, tableOrder, null);
        if (change instanceof RowChange rows) {
            batchBytes += bytes(rows);
        }
        return true;
    }

    /** How many changes of rows the filter has refused. */
    public long skipped() {
        return skipped;
    }

    public void endTransaction() {
        closeTable();
        release(List.copyOf(totals));
        totals.clear();
        order = 0;
    }

    /** Lets the pending event go as one that is not the last. */
    void release() {
        release(null);
    }

    private void release(@Nullable List<Event.Total> ending) {
        Event event = pending;
        pending = null;
        if (event != null) {
            batch.add(parked == null && ending == null ? event : with(event, unpark(event.change()), ending));
        }
    }

    /** Moves a large pending event out of the heap, as the next poll may be long in coming and many streams may wait so. */
    void park(SpillSpace space) {
        if (parked == null
                && pending != null
                && pending.change() instanceof RowChange rows
                && bytes(rows) > MAX_PENDING_BYTES) {
            try {
                parked = new ParkedChange(rows, space);
                pending = with(pending, parked.outline(), null);
            } catch (IOException noRoom) {
                // It stays in the heap, then.
            }
        }
    }

    private Change unpark(Change change) {
        try (ParkedChange content = parked) {
            parked = null;
            return content == null ? change : content.restore();
        } catch (IOException e) {
            throw new RowtailException(
                    "Cannot read back a large row: %s. Start again; nothing is lost.".formatted(e), e);
        }
    }

    private static Event with(Event event, Change change, @Nullable List<Event.Total> totals) {
        return new Event(
                event.transaction(), change, event.section(), event.index(), event.order(), event.tableOrder(), totals);
    }

    void close() {
        try (ParkedChange unused = parked) {
            parked = null;
            pending = null;
        } catch (IOException nothingToKeep) {
            // The file has no name, and is not needed again.
        }
    }

    boolean isFull(int maxEvents) {
        return batch.size() >= maxEvents || (batchBytes >= MAX_BATCH_BYTES && !batch.isEmpty());
    }

    /** Whether {@link #take} has nothing to give. */
    public boolean isEmpty() {
        return batch.isEmpty();
    }

    public List<Event> take(int maxEvents) {
        if (batch.isEmpty()) {
            return List.of();
        }
        List<Event> taken = batch;
        int count = Math.min(maxEvents, taken.size());
        List<Event> rest = taken.subList(count, taken.size());
        batch = new ArrayList<>(rest);
        rest.clear();
        batchBytes = 0;
        return taken;
    }

    private void count(String name) {
        if (!name.equals(table)) {
            closeTable();
            table = name;
        }
        order++;
        tableOrder++;
    }

    private void closeTable() {
        if (table != null) {
            totals.add(new Event.Total(table, tableOrder));
        }
        table = null;
        tableOrder = 0;
    }

    /** About how much heap the change takes. */
    public static long bytes(RowChange change) {
        return bytes(change.before()) + bytes(change.after()) + bytes(change.counterpart());
    }

    private static long bytes(@Nullable Row row) {
        long bytes = 0;
        for (int i = 0; row != null && i < row.values().size(); i++) {
            bytes += VALUE_OVERHEAD_BYTES + Value.size(row.values().get(i));
        }
        return bytes;
    }
}
