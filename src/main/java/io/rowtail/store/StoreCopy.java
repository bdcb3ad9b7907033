package io.rowtail.store;

import io.rowtail.support.SharedFile;
import java.io.IOException;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * Detaches cursors from a store, by moving them to a copy of it. They lose nothing, and no longer hold up its folds. The
 * store records on meanwhile, but must not fold. After a crash each cursor is in one of the two, and a copy without a
 * cursor is of no use.
 */
public final class StoreCopy {
    private static final int CHUNK_BYTES = 1 << 20;

    private final Store store;
    private final Disk target;

    /** @param target empty, and on the store's file system */
    public StoreCopy(Store store, Disk target) {
        this.store = store;
        this.target = target;
    }

    /** The long part, during which the cursors can still be read. Returns false if it was cancelled. */
    public boolean copy(BooleanSupplier cancelled) throws IOException {
        store.room().checkCopy();
        return extend(BaseCopy.NAME, Long.MAX_VALUE, cancelled)
                && extend(BaseCopy.HASHES, Long.MAX_VALUE, cancelled)
                && extendJournal(cancelled);
    }

    /** Moves those of the cursors that the store still has, unless no other is left. If it fails, close the store. */
    public void move(List<Cursor> cursors) throws IOException {
        synchronized (store.cursors()) {
            List<Cursor> present =
                    cursors.stream().filter(cursor -> !cursor.isGone()).toList();
            if (present.containsAll(store.cursors().all())) {
                return;
            }
            for (Cursor cursor : present) {
                cursor.save();
                cursor.retire();
            }
            // Only now is it certain that the copy gets every commit of which an event has left.
            extendJournal(() -> false);
            target.syncDirectory();
            store.manifest().write(target);
            for (Cursor cursor : present) {
                store.cursors().move(cursor, target);
            }
        }
    }

    private boolean extendJournal(BooleanSupplier cancelled) throws IOException {
        long end = store.journal().durableEnd();
        for (String name : store.disk().list()) {
            long start = Journal.startOf(name);
            if (start >= 0 && start < end && !extend(name, end - start, cancelled)) {
                return false;
            }
        }
        try (SharedFile mark = target.open(Journal.SYNCED)) {
            Journal.markSynced(mark, end);
            mark.sync();
        }
        return true;
    }

    /** Copies what the target's file still lacks of the store's, up to a length. */
    private boolean extend(String name, long length, BooleanSupplier cancelled) throws IOException {
        try (SharedFile from = store.disk().open(name);
                SharedFile to = target.open(name)) {
            byte[] chunk = new byte[CHUNK_BYTES];
            long end = Math.min(length, from.size());
            for (long at = to.size(); at < end && !cancelled.getAsBoolean(); at += CHUNK_BYTES) {
                store.room().checkDisk(0);
                to.write(at, chunk, from.read(at, chunk, 0, (int) Math.min(CHUNK_BYTES, end - at)));
                if (at > 0 && at % BaseCopy.SYNC_BYTES == 0) {
                    to.sync();
                }
            }
            to.sync();
        }
        return !cancelled.getAsBoolean();
    }
}
