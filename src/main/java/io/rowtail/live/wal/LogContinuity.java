package io.rowtail.live.wal;

import static io.rowtail.live.files.GapException.Kind.MISSED;
import static io.rowtail.live.files.GapException.Kind.OVERWRITTEN;
import static java.util.Objects.requireNonNull;

import io.rowtail.format.WalPosition;
import io.rowtail.live.files.GapException;
import io.rowtail.live.files.ShmFile;
import io.rowtail.live.files.WalFile;
import io.rowtail.live.files.WalIndex;
import java.io.IOException;

/** Judges whether a log that has reset goes on from where it was last seen, and what a gap in it means. Not thread-safe. */
final class LogContinuity {
    private final LogSequence logs;
    private final MainFileCheck mainFile;
    /**
     * The number of a log whose files may outlast their connections, as under {@code SQLITE_FCNTL_PERSIST_WAL}. Each first
     * connection then counts from 0 again in the same wal-index, so a count from 0 can hide a whole session.
     */
    private long persistent;

    LogContinuity(LogSequence logs, MainFileCheck mainFile) {
        this.logs = logs;
        this.mainFile = mainFile;
        persistent = logs.current().shm() == null ? -1 : logs.number();
    }

    /** Proves that the new log holds every commit since the last that was seen of the old one, and returns its start. */
    CommittedLog proveReset(CommittedLog old, CommittedLog fresh) throws IOException {
        WalFile wal = requireNonNull(logs.current().wal());
        WalIndex.Header log = fresh.log();
        // The wal-index counts transactions across resets. It starts from 0 after a recovery, and so does a new one.
        int counted = old.index() == null ? 0 : old.log().change();
        boolean isComplete = fresh.index() != null
                ? wal.hasTransactions(log, log.change() - counted)
                : old.log().salts() == 0 && !wal.wasReset();
        boolean mayHideASession = counted == 0 && persistent == logs.number();
        // SQLite discards commits only after a checkpoint.
        if ((!isComplete || mayHideASession) && !mainFile.wasUntouchedUntil(log.salts())) {
            if (!isComplete) {
                throw new GapException(MISSED, "its log was reset before all of it was copied");
            }
            mainFile.compareWhole();
        }
        persistent = isComplete ? persistent : logs.number();
        WalIndex.Header start = new WalIndex.Header(counted, new WalPosition(log.salts(), 0, 0), false, 0, 0);
        return new CommittedLog(start, 0, 0, fresh.index());
    }

    /**
     * With no connection open, side files that stay in place and change are being copied, perhaps one by one. But a last
     * connection may have emptied the log, and left it.
     */
    GapException explain(GapException gap) throws IOException {
        LogFiles log = logs.current();
        ShmFile shm = log.isRemoved() ? null : log.shm();
        if (gap.kind() != MISSED || shm == null || shm.use() != ShmFile.Use.ABANDONED) {
            return gap;
        }
        CommittedLog left = log.committed();
        return left != null && left.isBackfilled()
                ? gap
                : new GapException(OVERWRITTEN, "its log changed while no connection was open");
    }
}
