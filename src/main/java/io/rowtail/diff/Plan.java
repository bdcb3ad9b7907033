package io.rowtail.diff;

import io.rowtail.format.Bytes;
import org.jspecify.annotations.Nullable;

/** The rows of one table that may have changed, as locations: deletes first, and otherwise in the table's own order. */
final class Plan implements AutoCloseable {
    static final long NONE = -1;

    /** Either location can be {@link #NONE}. */
    record Item(long before, long after) {}

    /** Decides whether a pair of rows is reported as a delete and an insert. */
    interface Splitter {
        boolean splits(long before, long after);
    }

    private final Sorter items;
    private final Splitter splitter;

    Plan(SpillSpace spill, Splitter splitter) {
        items = new Sorter(spill);
        this.splitter = splitter;
    }

    void delete(long before) {
        add(before, NONE);
    }

    void insert(long after) {
        add(NONE, after);
    }

    void pair(long before, long after) {
        if (splitter.splits(before, after)) {
            delete(before);
            insert(after);
        } else {
            add(before, after);
        }
    }

    private void add(long before, long after) {
        byte[] item = new byte[2 * Long.BYTES];
        Bytes.put64(item, 0, after - NONE); // 0 for a delete, which therefore sorts first
        Bytes.put64(item, Long.BYTES, before);
        items.add(item);
    }

    /** The next item, or null at the end. Nothing can be added afterwards. */
    @Nullable
    Item next() {
        byte[] item = items.next();
        return item == null ? null : new Item(Bytes.i64(item, Long.BYTES), Bytes.i64(item, 0) + NONE);
    }

    @Override
    public void close() {
        items.close();
    }
}
