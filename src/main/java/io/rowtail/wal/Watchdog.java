package io.rowtail.wal;

import java.io.IOException;

/** Notices what the log cannot show: files that were replaced or removed, and writes that did not come from SQLite. */
final class Watchdog {
    private final DatabaseFiles files;
    private Stamp stamp;
    private long checkpointSeen;
    private boolean checkpointed;

    Watchdog(DatabaseFiles files) throws IOException {
        this.files = files;
        stamp = Stamp.of(files.path());
    }

    /** Notes whether a checkpoint has run. The pin makes sure that each shows here before the log resets. */
    void observe(WalIndex index) {
        long checkpoint = index.checkpointFingerprint();
        checkpointed |= checkpoint != checkpointSeen && index.backfillAttempted() > 0;
        checkpointSeen = checkpoint;
    }

    /** Whether a checkpoint has written the file since it was last looked at, and so excuses any change. */
    boolean isBlind() {
        return checkpointed;
    }

    /** Excuses whatever has been written so far, and returns whether that was nothing. */
    boolean forgive() throws IOException {
        checkpointed = true;
        return stamp.equals(look());
    }

    void checkSideFiles() throws IOException {
        if (!files.sideFilesAreInPlace()) {
            throw new GapException("its log was removed or replaced");
        }
    }

    /** Throws if the main file has changed with no checkpoint to account for it. */
    void checkMainFile(ShmFile shm, WalIndex index) throws IOException {
        // A running checkpoint has lock 0, and changes the file without showing any progress.
        if ((checkpointed || !stamp.equals(look())) && shm.tryLock(WalIndex.READ_LOCK_0)) {
            try {
                observe(index);
                Stamp now = look();
                if (!checkpointed && !stamp.equals(now)) {
                    throw new GapException("it was written to from outside SQLite");
                }
                stamp = now;
                checkpointed = false;
            } finally {
                shm.unlock(WalIndex.READ_LOCK_0);
            }
        }
    }

    /** The same, while no connection is known to be open. */
    void checkAtRest() throws IOException {
        if (!stamp.equals(look())) {
            throw new GapException("it changed while no log was in use");
        }
    }

    /** Until Rowtail lets go, a new database at the same path would trust the old wal-index. */
    void checkIdentity() throws IOException {
        look();
    }

    private Stamp look() throws IOException {
        Stamp now = Stamp.of(files.path());
        if (!now.identity().equals(files.identity())) {
            throw new GapException("it was removed or replaced (if its old -wal and -shm are still there, remove them"
                    + " before the application opens it)");
        }
        return now;
    }
}
