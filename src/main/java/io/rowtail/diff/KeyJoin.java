package io.rowtail.diff;

import io.rowtail.format.Bytes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Pairs old and new rows by key, by sorting entries of key, side and location. Knowing no collation, it cannot use the
 * b-tree's own order.
 */
final class KeyJoin implements Step {
    private static final int SUFFIX = 1 + Long.BYTES;
    private static final byte OLD = 0;
    private static final byte NEW = 1;

    private final Sorter entries;
    private final Plan plan;
    private byte @Nullable [] unpaired;

    KeyJoin(SpillSpace spill, Plan plan) {
        entries = new Sorter(spill);
        this.plan = plan;
    }

    void addOld(byte[] key, long location) {
        add(key, OLD, location);
    }

    void addNew(byte[] key, long location) {
        add(key, NEW, location);
    }

    private void add(byte[] key, byte side, long location) {
        byte[] entry = Arrays.copyOf(key, key.length + SUFFIX);
        entry[key.length] = side;
        Bytes.put64(entry, key.length + 1, location);
        entries.add(entry);
    }

    @Override
    public boolean advance() {
        byte[] old = unpaired;
        byte[] entry = entries.next();
        boolean isNew = entry != null && entry[entry.length - SUFFIX] == NEW;
        unpaired = isNew ? null : entry;
        if (old != null
                && entry != null
                && isNew
                && Arrays.equals(old, 0, old.length - SUFFIX, entry, 0, entry.length - SUFFIX)) {
            plan.pair(location(old), location(entry));
            return true;
        }
        if (old != null) {
            plan.delete(location(old));
        }
        if (entry != null && isNew) {
            plan.insert(location(entry));
        }
        return entry != null;
    }

    private static long location(byte[] entry) {
        return Bytes.i64(entry, entry.length - Long.BYTES);
    }

    @Override
    public void close() {
        entries.close();
    }
}
