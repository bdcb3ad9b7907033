package io.rowtail.live.wal;

import static java.util.Objects.requireNonNull;

import io.rowtail.live.files.BusyTimeout;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.FileStamp;
import io.rowtail.live.files.GapException;
import io.rowtail.live.files.ShmFile;
import io.rowtail.live.files.SideFile;
import io.rowtail.live.files.WalFile;
import io.rowtail.live.files.WalIndex;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One {@code -wal} file and the {@code -shm} file that indexes it, through descriptors that outlive their removal. It
 * knows whether that wal-index can be believed: one that no connection has open may be left over from a crash or a
 * restore. Without one, the log is read as SQLite's recovery would read it. Not thread-safe.
 */
public final class LogFiles implements Closeable {
    private enum Trust {
        NONE,
        /** It agrees with the log, but may not be in use. */
        PLAUSIBLE,
        /** A running SQLite has made, changed or locked it. */
        LIVE
    }

    private final DatabaseFiles files;
    private final @Nullable WalFile wal;
    private final FileStamp opened;
    private FileStamp latest;
    private boolean removed;
    private @Nullable ShmFile shm;
    private Trust trust = Trust.NONE;
    /** The wal-index as it was found. Any change shows that it is in use. */
    private WalIndex.@Nullable State distrusted;

    private WalIndex.@Nullable State stateAtLook;
    private boolean wasWrittenAtLook;
    /** Holds while the file's stamp is {@link #opened}, or once it is removed. */
    private @Nullable CommittedLog recovered;

    private LogFiles(DatabaseFiles files, @Nullable SideFile file) {
        this.files = files;
        wal = file == null ? null : new WalFile(file.file());
        opened = file == null ? FileStamp.ABSENT : file.stamp();
        latest = opened;
        removed = file == null;
        recovered = opened.size() == 0 ? CommittedLog.EMPTY : null;
    }

    /** Stands for the time between two logs. It is empty, and counts as removed. */
    public static LogFiles absent(DatabaseFiles files) {
        return new LogFiles(files, null);
    }

    /** Takes over a {@code -wal} file, or is {@link #absent} without one. */
    public static LogFiles of(DatabaseFiles files, @Nullable SideFile wal) throws IOException {
        return new LogFiles(files, wal).assessed();
    }

    /** Decides what to make of a wal-index that is there from the start. */
    private LogFiles assessed() throws IOException {
        try {
            look();
            if (shm != null && wal != null) {
                distrusted = shm.index().read();
                WalIndex.Header stated = distrusted.header();
                trust = stated == null
                        ? Trust.NONE
                        : switch (shm.use()) {
                            case IN_USE -> Trust.LIVE;
                            case ABANDONED -> Trust.NONE;
                            case UNKNOWN -> wal.fits(stated, recover().log()) ? Trust.PLAUSIBLE : Trust.NONE;
                        };
            }
            if (trust == Trust.NONE) {
                recover(); // Here, since the thread that copies all logs has no time for it.
            }
            return this;
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Asks the file system whether the log has been removed, or has gained a wal-index. */
    public void look() throws IOException {
        if (removed) {
            return;
        }
        ShmFile found = files.openShm();
        try {
            // SQLite removes the -shm first and creates it last. So it belongs to a -wal that is in place afterwards.
            FileStamp stamp = FileStamp.ofSide(files.walPath());
            removed = !stamp.isSameFile(opened);
            if (removed) {
                recovered = null;
            } else if (shm == null) {
                shm = found == null ? null : files.retain(found);
            } else if (found != null && !found.equals(shm)) {
                throw new GapException(GapException.Kind.OVERWRITTEN, "its -shm file was replaced");
            } else {
                checkIndexIsKept(shm, !stamp.equals(latest));
            }
            latest = removed ? latest : stamp;
        } finally {
            if (found != null) {
                files.release(found);
            }
        }
    }

    /** A connection in exclusive mode keeps its wal-index to itself, and ignores one that was left behind. */
    private void checkIndexIsKept(ShmFile index, boolean logWasWritten) throws IOException {
        WalIndex.State state = index.index().read();
        WalIndex.Header header = state.header();
        boolean stoodStill = state.equals(stateAtLook);
        if (trust != Trust.NONE
                && stoodStill
                && (logWasWritten || wasWrittenAtLook)
                && header != null
                && requireNonNull(wal).isWrittenPast(header)
                && index.use() != ShmFile.Use.IN_USE
                && files.lock().isLockedExclusively()) {
            trust = Trust.NONE;
            distrusted = state;
        }
        wasWrittenAtLook = !stoodStill;
        stateAtLook = state;
    }

    /**
     * What is committed. Null while that cannot be told: the wal-index is being written or needs recovery, or the last
     * {@link #look} found that the log is being written without one.
     */
    @Nullable
    public CommittedLog committed() throws IOException {
        CommittedLog stated = stated();
        if (removed) {
            // The last connection copies every frame into the main file before it removes the log.
            return (stated != null ? stated : recover()).allBackfilled();
        }
        if (trust != Trust.NONE) {
            return stated;
        }
        // The last connection removes the -shm file after its checkpoint, and just before the log.
        return !latest.equals(opened) ? null : shm == null ? recover().allAttempted() : recover();
    }

    /** The same, after waiting for a write to the wal-index, or for a close, to end. */
    @Nullable
    CommittedLog awaitCommitted() throws IOException {
        AtomicReference<@Nullable CommittedLog> found = new AtomicReference<>();
        BusyTimeout.briefly(() -> {
            found.set(committed());
            if (found.get() == null) {
                look();
            }
            return found.get() != null;
        });
        return found.get();
    }

    private @Nullable CommittedLog stated() throws IOException {
        if (shm == null) {
            return null;
        }
        WalIndex.State state = shm.index().read();
        if (trust != Trust.LIVE && state.header() != null && !state.equals(distrusted)) {
            trust = Trust.LIVE;
        }
        return trust == Trust.NONE ? null : CommittedLog.stated(state, shm.index());
    }

    private CommittedLog recover() throws IOException {
        if (recovered == null) {
            recovered = wal == null ? CommittedLog.EMPTY : CommittedLog.recovered(wal.recover());
        }
        return recovered;
    }

    /** Whether the log was removed although its wal-index says that the main file lacks some of it. */
    boolean wasRemovedEarly() throws IOException {
        CommittedLog stated = removed ? stated() : null;
        return stated != null && !stated.isBackfilled();
    }

    /** Whether a checkpoint has taken in frames that the file no longer has. */
    boolean wasEmptied() throws IOException {
        CommittedLog stated = stated();
        return stated != null && stated.backfilled() > 0 && requireNonNull(wal).isEmpty();
    }

    public boolean exists() {
        return wal != null;
    }

    public boolean isRemoved() {
        return removed;
    }

    /** Whether a running SQLite has been seen to use the wal-index. */
    public boolean isLive() {
        return trust == Trust.LIVE;
    }

    /** Null only if the log is {@link #absent}. */
    @Nullable
    public WalFile wal() {
        return wal;
    }

    @Nullable
    public ShmFile shm() {
        return shm;
    }

    @Override
    public void close() throws IOException {
        try (wal) {
            if (shm != null) {
                files.release(shm);
            }
        }
    }
}
