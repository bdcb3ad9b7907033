package io.rowtail.store;

import java.io.IOException;

/** Keeps a store within its {@link Store.Limits}. */
public final class Room {
    private static final int BYTES_BETWEEN_DISK_CHECKS = 64 << 10;
    private static final int MANIFEST_BYTES = 256 << 10;

    private final Store store;
    private final Disk disk;
    private final Store.Limits limits;
    private long uncheckedBytes = BYTES_BETWEEN_DISK_CHECKS;

    Room(Store store, Disk disk, Store.Limits limits) {
        this.store = store;
        this.disk = disk;
        this.limits = limits;
    }

    /** Throws unless the disk can take this much more and still keep its reserve. */
    public void checkDisk(long bytes) throws NoRoomException {
        long free = disk.freeBytes();
        if (free - bytes < limits.reserveBytes()) {
            throw new NoRoomException(
                    ("the disk under %s has %d MiB free, but the store needs %d MiB more and leaves"
                                    + " a reserve of %d MiB; free some space, or choose another state directory")
                            .formatted(store.name(), free >> 20, (bytes >> 20) + 1, limits.reserveBytes() >> 20),
                    false);
        }
    }

    /** Room for the base to grow is set aside too, or a full disk could stop the fold that would free it. */
    void checkJournal(int bytes, long databaseBytes) throws IOException {
        if (store.journalBytes() + bytes > limits.journalBytes() && store.hasUnfolded()) {
            throw new NoRoomException(
                    "the journal in %s has reached its limit of %d bytes, since events are not being delivered"
                            .formatted(store.name(), limits.journalBytes()),
                    true);
        }
        uncheckedBytes += bytes;
        if (uncheckedBytes >= BYTES_BETWEEN_DISK_CHECKS) {
            checkDisk(bytes + Math.max(0, databaseBytes - store.baseCopy().size()));
            uncheckedBytes = 0;
        }
    }

    /** A fold may use the disk's reserve, since it frees the journal. */
    public boolean allowsFold() throws IOException {
        Commit head = store.head();
        long growth = (long) head.pageCount() * BaseCopy.slotBytes(head.pageSize())
                - store.baseCopy().size();
        return disk.freeBytes() > Math.max(0, growth) + MANIFEST_BYTES;
    }
}
