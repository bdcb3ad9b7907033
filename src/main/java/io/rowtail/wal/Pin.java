package io.rowtail.wal;

import java.io.IOException;

/**
 * The read locks that keep SQLite from discarding frames before they are copied, without keeping the log from resetting.
 *
 * <ul>
 *   <li>Under one of read locks 1 to 4 the log cannot reset. Checkpoints go through if the lock's mark is unused.
 *   <li>Under read lock 0 nothing can be backfilled. The log can reset only if all of it is backfilled already.
 * </ul>
 *
 * The pin holds the first kind, and changes to the second while everything is both copied and backfilled. It always
 * takes the new lock before it gives up the old one.
 */
final class Pin {
    private static final int NONE = -1;
    private static final long UNUSED_MARK = 0xffff_ffffL;

    private final ShmFile shm;
    private final WalIndex index;
    private int held = NONE;
    private int turn;

    Pin(ShmFile shm, WalIndex index) {
        this.shm = shm;
        this.index = index;
    }

    boolean blocksCheckpoints() {
        return held == 0;
    }

    /** Moves to the lock among 1 to 4 that holds checkpoints back least. Fails only while SQLite has them all. */
    boolean blockResets() throws IOException {
        if (held > 0 && index.readMark(held) == UNUSED_MARK) {
            return true;
        }
        long best = held > 0 ? index.readMark(held) : -1;
        // SQLite's readers take the locks from 1 up, so 4 is the likeliest to stay unused.
        for (int lock = WalIndex.READ_LOCKS - 1; lock > 0 && best != UNUSED_MARK; lock--) {
            if (index.readMark(lock) > best && shm.tryLock(WalIndex.READ_LOCK_0 + lock)) {
                moveTo(lock);
                best = index.readMark(lock);
            }
        }
        return held > 0;
    }

    /**
     * A blocking checkpoint waits for each lock whose mark is behind, and the log stands still meanwhile. If all marks
     * are, going round the locks lets it clear them one by one.
     */
    void makeWay(int frames) throws IOException {
        if (isBehind(frames) && blockResets() && isBehind(frames)) {
            turn = turn % (WalIndex.READ_LOCKS - 1) + 1;
            if (turn != held && shm.tryLock(WalIndex.READ_LOCK_0 + turn)) {
                moveTo(turn);
            }
        }
    }

    boolean isBehind(int frames) {
        return held > 0 && index.readMark(held) < frames;
    }

    /** Moves to lock 0 if the log is still the one that was copied and all of it is backfilled. */
    void allowReset(WalIndex.Header copied) throws IOException {
        if (held != 0 && shm.tryLock(WalIndex.READ_LOCK_0)) {
            if (index.isBackfilled(copied)) {
                moveTo(0);
            } else {
                shm.unlock(WalIndex.READ_LOCK_0);
            }
        }
    }

    /** Moves to lock 0 because the wal-index needs recovery, for which SQLite before 3.33 must have locks 1 to 4. */
    void allowRecovery() throws IOException {
        if (held != 0 && shm.tryLock(WalIndex.READ_LOCK_0)) {
            moveTo(0);
        }
    }

    void release() throws IOException {
        moveTo(NONE);
    }

    private void moveTo(int lock) throws IOException {
        int old = held;
        held = lock;
        if (old != NONE) {
            shm.unlock(WalIndex.READ_LOCK_0 + old);
        }
    }
}
