package io.rowtail.store;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A store's cursors, and so how far it may fold. Thread-safe. Questions take no lock, since the copier asks them. */
public final class Cursors {
    private static final System.Logger LOG = System.getLogger(Cursors.class.getName());

    private final Store store;
    private final Disk disk;
    private final Map<String, Cursor> byName = new ConcurrentHashMap<>();

    Cursors(Store store, Disk disk) {
        this.store = store;
        this.disk = disk;
    }

    /** A cursor that is damaged, or that a fold has passed since it was backed up, is lost. The others are not. */
    void load() throws IOException {
        for (String file : disk.list().stream().filter(CursorFile::isFileName).toList()) {
            try {
                CursorFile saved = CursorFile.parse(PropertiesFile.read(disk, file));
                if (!store.isReady() || saved.floor() >= store.base().number()) {
                    byName.put(saved.name(), new Cursor(store, disk, saved));
                }
            } catch (StoreLostException damaged) {
                LOG.log(System.Logger.Level.WARNING, () -> String.valueOf(damaged.getMessage()));
            }
        }
    }

    public @Nullable Cursor find(String name) {
        return byName.get(name);
    }

    public Cursor get(String name) {
        Cursor cursor = find(name);
        if (cursor == null) {
            throw new StoreLostException(store.name(), "has lost its file " + CursorFile.fileName(name));
        }
        return cursor;
    }

    public Collection<Cursor> all() {
        return List.copyOf(byName.values());
    }

    public boolean areSeveral() {
        return byName.size() > 1;
    }

    /** Begins a new stream, in place of any of that name. It starts with the first copy, or else waits for {@link #place}. */
    public synchronized Cursor add(String name, Map<String, String> labels) throws IOException {
        CursorFile saved =
                new CursorFile(name, UUID.randomUUID(), store.isReady() ? CursorFile.UNPLACED : 0, null, labels);
        retire(name);
        saved.write(disk);
        Cursor cursor = new Cursor(store, disk, saved);
        byName.put(name, cursor);
        return cursor;
    }

    public boolean awaitPlace() {
        return byName.values().stream().anyMatch(cursor -> cursor.floor() == CursorFile.UNPLACED);
    }

    /** Starts the new cursors at the journal's end. Call it while the store is level with the database. */
    public synchronized void place() throws IOException {
        long head = store.head().number();
        store.sync();
        for (Cursor cursor : byName.values()) {
            cursor.place(head);
        }
    }

    /** Deletes its files. */
    public synchronized void remove(String name) throws IOException {
        retire(name);
        disk.delete(DeliveredMark.fileName(name));
        disk.delete(CursorFile.fileName(name));
        disk.syncDirectory();
        byName.remove(name);
    }

    /** Hands a cursor to a copy of the store, in one step. */
    synchronized void move(Cursor cursor, Disk target) throws IOException {
        disk.delete(DeliveredMark.fileName(cursor.name()));
        disk.move(CursorFile.fileName(cursor.name()), target);
        target.syncDirectory();
        disk.syncDirectory();
        byName.remove(cursor.name());
    }

    private void retire(String name) {
        Cursor former = find(name);
        if (former != null) {
            former.retire();
        }
    }

    /** The last commit that none of them needs. */
    public long released() {
        return byName.values().stream()
                .mapToLong(Cursor::released)
                .reduce(store.head().number(), Math::min);
    }

    /** Saves the positions that are due, and raises the floors towards a commit. Returns how far a fold may now go. */
    public synchronized long raiseFloors(long wanted) throws IOException {
        long lowest = wanted;
        for (Cursor cursor : byName.values()) {
            if (!cursor.isGone()) {
                cursor.raiseFloor(wanted);
            }
            lowest = Math.min(lowest, cursor.floor());
        }
        return lowest;
    }

    /** Whether each of them has yet to release some commit. */
    boolean areAllBehind() {
        long head = store.head().number();
        return byName.values().stream().allMatch(cursor -> cursor.released() < head);
    }

    /**
     * Those that should leave for a store of their own, which are never all. With the journal past its limit, they are
     * the ones in the older half of its commits. Otherwise they are the ones that have asked.
     */
    public List<Cursor> toDetach() {
        long middle = (store.base().number() + store.head().number() + 1) / 2;
        Collection<Cursor> all = all();
        List<Cursor> behind =
                all.stream().filter(cursor -> cursor.released() < middle).toList();
        if (store.room().isPastLimit() && !behind.isEmpty() && behind.size() < all.size()) {
            return behind;
        }
        return all.stream()
                .filter(Cursor::wantsOut)
                .limit(Math.max(0, all.size() - 1))
                .toList();
    }
}
