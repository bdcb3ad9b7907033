package io.rowtail.diff;

import io.rowtail.format.Bytes;
import org.jspecify.annotations.Nullable;

/** The rows of one table that may have changed, as locations: deletes first, and otherwise in the table's own order. */
final class Plan implements AutoCloseable {
    static final long NONE = -1;

    /** Any location can be {@link #NONE}. See {@link RowChange#counterpart}. */
    record Item(long before, long after, long counterpart) {}

    /** Decides whether a pair of rows is reported as a delete and an insert. */
    interface Splitter {
        boolean splits(long before, long after);
    }

    private final Sorter items;
    private final Splitter splitter;
    private final @Nullable KeyMoves moves;

    Plan(SpillSpace spill, Splitter splitter, @Nullable KeyMoves moves) {
        items = new Sorter(spill);
        this.splitter = splitter;
        this.moves = moves;
    }

    void delete(long before) {
        addUnpaired(new Item(before, NONE, NONE));
    }

    void insert(long after) {
        addUnpaired(new Item(NONE, after, NONE));
    }

    void pair(long before, long after) {
        if (splitter.splits(before, after)) {
            add(new Item(before, NONE, after));
            add(new Item(NONE, after, before));
        } else {
            add(new Item(before, after, NONE));
        }
    }

    private void addUnpaired(Item item) {
        add(item);
        if (moves != null) {
            moves.add(item);
        }
    }

    private void add(Item item) {
        byte[] entry = new byte[(item.counterpart == NONE ? 2 : 3) * Long.BYTES];
        Bytes.put64(entry, 0, item.after - NONE); // 0 for a delete, which therefore sorts first
        Bytes.put64(entry, Long.BYTES, item.before);
        if (item.counterpart != NONE) {
            Bytes.put64(entry, 2 * Long.BYTES, item.counterpart);
        }
        items.add(entry);
    }

    /** The next item, or null at the end. Nothing can be added afterwards. */
    @Nullable
    Item next() {
        byte[] entry = items.next();
        if (entry == null) {
            return null;
        }
        long counterpart = entry.length > 2 * Long.BYTES ? Bytes.i64(entry, 2 * Long.BYTES) : NONE;
        Item item = new Item(Bytes.i64(entry, Long.BYTES), Bytes.i64(entry, 0) + NONE, counterpart);
        return moves == null ? item : moves.complete(item);
    }

    @Override
    public void close() {
        items.close();
    }
}
