package io.rowtail.store;

import static java.util.Objects.requireNonNull;

import java.io.IOException;

/** Keeps a store's journal within its limit, and its disk's reserve free. */
public final class SpaceLimits {
    private static final int BYTES_BETWEEN_DISK_CHECKS = 64 << 10;
    private static final int MANIFEST_BYTES = 256 << 10;

    private final Disk disk;
    private final BaseCopy baseCopy;
    private final Journal journal;
    private final Cursors cursors;
    private final Store.Limits limits;
    /** Twice the limit leaves room for the other cursors, until those past it are detached and their part is folded. */
    private boolean hasSlack;

    private long uncheckedBytes = BYTES_BETWEEN_DISK_CHECKS;

    SpaceLimits(Disk disk, BaseCopy baseCopy, Journal journal, Cursors cursors, Store.Limits limits) {
        this.cursors = cursors;
        this.disk = disk;
        this.baseCopy = baseCopy;
        this.journal = journal;
        this.limits = limits;
    }

    long journalBytes() {
        return journal.end() - baseCopy.foldedEnd();
    }

    boolean isPastLimit() {
        return journalBytes() > limits.journalBytes();
    }

    /** Whether a full journal has to wait for deliveries. Of several cursors, one that has had everything need not. */
    public boolean awaitsDelivery() {
        Commit base = baseCopy.commit();
        return base != null
                && (cursors.areSeveral()
                        ? cursors.areAllBehind()
                        : requireNonNull(journal.head()).number() > base.number());
    }

    /** Throws unless the disk can take this much more and still keep its reserve. */
    public void checkDisk(long bytes) throws NoRoomException {
        long free = disk.freeBytes();
        if (free - bytes < limits.reserveBytes()) {
            throw new NoRoomException(
                    ("the disk under %s has %d MiB free, but the store needs %d MiB more and leaves"
                                    + " a reserve of %d MiB; free some space, or choose another state directory")
                            .formatted(disk.directory(), free >> 20, (bytes >> 20) + 1, limits.reserveBytes() >> 20),
                    false);
        }
    }

    void checkCopy() throws IOException {
        checkDisk(baseCopy.size() + journalBytes());
    }

    /**
     * Throws unless the journal may grow by this much. The disk must also have space for the base to grow to the
     * database's size, or the fold that frees the journal could not run.
     */
    void checkJournal(int bytes, long databaseBytes) throws IOException {
        hasSlack = cursors.areSeveral() || (hasSlack && isPastLimit());
        if ((journalBytes() + bytes) / (hasSlack ? 2 : 1) > limits.journalBytes() && awaitsDelivery()) {
            throw new NoRoomException(
                    "the journal in %s has reached its limit of %d bytes, since events are not being delivered"
                            .formatted(disk.directory(), limits.journalBytes()),
                    true);
        }
        uncheckedBytes += bytes;
        if (uncheckedBytes >= BYTES_BETWEEN_DISK_CHECKS) {
            checkDisk(bytes + Math.max(0, databaseBytes - baseCopy.size()));
            uncheckedBytes = 0;
        }
    }

    /** Whether the disk has space for a fold, which may use the reserve since it frees the journal. */
    public boolean allowsFold() throws IOException {
        Commit head = requireNonNull(journal.head());
        long growth = BaseCopy.bytesFor(head.pageCount(), head.pageSize()) - baseCopy.size();
        return disk.freeBytes() > Math.max(0, growth) + MANIFEST_BYTES;
    }
}
