package io.rowtail.live;

import io.rowtail.RowtailException;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.format.PageMap;
import io.rowtail.format.WalPosition;
import io.rowtail.live.files.BusyTimeout;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.DatabaseLockedException;
import io.rowtail.live.files.FileStamp;
import io.rowtail.live.files.FileSystemChecks;
import io.rowtail.live.files.ShmFile;
import io.rowtail.live.files.SideFile;
import io.rowtail.live.files.WalFile;
import io.rowtail.live.files.WalIndex;
import io.rowtail.live.rollback.RollbackJournal;
import io.rowtail.live.wal.CommittedLog;
import io.rowtail.live.wal.LogFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A database in any journal mode, as it was at one moment, read in place. It creates no file and keeps no lock on the main
 * file. In WAL mode it takes read lock 0, as a reader does. Then no checkpoint but that of the last close can write to the
 * database, and so the log cannot lose the frames that the database lacks. Thread-safe.
 */
public final class FrozenDatabase implements StableVersion {
    private static final int DEFAULT_PAGE_SIZE = 4096;
    private static final long NAP_NANOS = 1_000_000;

    private interface Freezing {
        boolean succeeds(FrozenDatabase database) throws IOException;
    }

    private final DatabaseFiles files;
    private LogFiles log;
    private PageMap frames = new PageMap();
    private @Nullable RollbackJournal journal;
    private @Nullable ShmFile locked;
    private FileStamp stamp = FileStamp.ABSENT;
    /** The log that frames are read from, if nothing keeps it from resetting. */
    private WalIndex.@Nullable Header unpinned;

    private int pageSize = DEFAULT_PAGE_SIZE;
    private int pageCount;
    private long leftoverBytes;

    private FrozenDatabase(Path database) throws IOException {
        files = OpenFiles.acquire(database);
        log = LogFiles.absent(files);
    }

    /** Waits until the file's time stamp will show any further write, and rules out a writer that has no journal. */
    public static FrozenDatabase open(Path database) {
        FileSystemChecks.checkNotMountedAlone(FileSystemChecks.locate(database));
        return open(database, FrozenDatabase::tryFreezeSettled);
    }

    /**
     * Neither waits nor asks for a writer's lock, for a quick look whose result is only advice. It can miss a write within
     * the same tick of the file system's clock.
     */
    public static FrozenDatabase glance(Path database) {
        return open(database, FrozenDatabase::tryFreeze);
    }

    private static FrozenDatabase open(Path database, Freezing freezing) {
        try {
            FrozenDatabase frozen = new FrozenDatabase(database);
            try {
                // The log can reset once if the database has all of its frames, or be removed. Then it is read again.
                if (!BusyTimeout.until(() -> frozen.isFrozenBy(freezing))) {
                    throw new DatabaseLockedException(frozen.files.path());
                }
                return frozen;
            } catch (IOException | RuntimeException e) {
                frozen.close();
                throw e;
            }
        } catch (IOException e) {
            throw FileSystemChecks.failure(database, e);
        }
    }

    private boolean isFrozenBy(Freezing freezing) throws IOException {
        try {
            return freezing.succeeds(this);
        } catch (RowtailException e) {
            if (!stamp.exists() || isIntact()) {
                throw e;
            }
            return false;
        }
    }

    /** A file that changes meanwhile counts as settled, since it is then known not to be intact. */
    private boolean tryFreezeSettled() throws IOException {
        FileStamp first = FileStamp.of(files.path());
        while (first.mayHideAWrite() && first.equals(FileStamp.of(files.path()))) {
            LockSupport.parkNanos(NAP_NANOS);
        }
        if (!tryFreeze()) {
            return false;
        }
        stamp = first;
        boolean isJournalled = pageCount == 0
                || files.isWal()
                || (journal != null && journal.hasBegun())
                || FileStamp.of(files.journalPath()).isNoOlderThan(stamp);
        return isJournalled || !isIntact() || !files.lock().mayHaveWriter();
    }

    private boolean tryFreeze() throws IOException {
        closeSideFiles();
        log = LogFiles.of(files, SideFile.open(files.walPath()));
        ShmFile shm = log.shm();
        if (shm != null) {
            if (!shm.tryLock(WalIndex.READ_LOCK_0)) {
                return false;
            }
            locked = shm;
        }
        stamp = FileStamp.of(files.path());
        log.look();
        if (log.exists() ? log.isRemoved() : FileStamp.of(files.walPath()).size() > 0) {
            return false;
        }
        DatabaseHeader header = files.header();
        if (header == null) {
            return true;
        }
        pageSize = header.pageSize();
        if (readJournal()) {
            return true;
        }
        CommittedLog committed = log.committed();
        return committed != null && readLog(header, committed);
    }

    /** A transaction that is under way, or whose writer has died, may have changed the main file. Its journal undoes that. */
    private boolean readJournal() throws IOException {
        SideFile file = SideFile.open(files.journalPath());
        journal = file == null ? null : new RollbackJournal(file.file(), pageSize);
        if (journal == null || !journal.hasTransaction()) {
            return false;
        }
        journal.readOn(Integer.MAX_VALUE);
        pageCount = journal.originalPages();
        return true;
    }

    private boolean readLog(DatabaseHeader header, CommittedLog committed) throws IOException {
        WalIndex.Header end = committed.log();
        WalFile wal = log.wal();
        if (wal == null || end.frames() == 0 || end.pageSize() != pageSize) {
            pageCount = files.pageCount(header);
            return true;
        }
        pageCount = end.pageCount();
        leftoverBytes = committed.index() == null ? WalFile.bytes(end) : 0;
        if (committed.isBackfilled()) {
            return true; // The database has all of the frames, and they may be overwritten.
        }
        unpinned = committed.index() == null ? end : null;
        byte[] buffer = new byte[WalFile.BUFFER_BYTES];
        for (WalPosition at = new WalPosition(end.salts(), 0, 0); at.frame() < end.frames(); ) {
            WalFile.FrameBatch batch = wal.read(end, committed.index(), at, buffer);
            if (batch.isEmpty()) {
                return false;
            }
            batch.forEach((page, bytes, offset, pages, position) -> frames.put(page, position.frame()));
            at = batch.to();
        }
        return true;
    }

    /** The size of the commits in a log that no connection is known to share. */
    public long leftoverBytes() {
        return leftoverBytes;
    }

    @Override
    public String name() {
        return files.path().toString();
    }

    @Override
    public int pageSize() {
        return pageSize;
    }

    @Override
    public int pageCount() {
        return pageCount;
    }

    @Override
    public void read(int first, int count, byte[] buffer) {
        try {
            int filled = files.main().read((first - 1L) * pageSize, buffer, 0, count * pageSize);
            Arrays.fill(buffer, filled, count * pageSize, (byte) 0);
            for (int i = 0; journal != null && i < count; i++) {
                if (journal.has(first + i)) {
                    journal.read(first + i, buffer, i * pageSize);
                }
            }
            WalFile wal = log.wal();
            for (int i = 0; wal != null && i < count; i++) {
                int frame = (int) frames.get(first + i);
                if (frame != 0) {
                    System.arraycopy(wal.page(frame, pageSize), 0, buffer, i * pageSize, pageSize);
                }
            }
        } catch (IOException e) {
            throw FileSystemChecks.failure(files.path(), e);
        }
    }

    @Override
    public boolean isIntact() {
        try {
            WalFile wal = log.wal();
            return stamp.equals(FileStamp.of(files.path()))
                    && (journal == null || !journal.hasBegun() || journal.hasTransaction())
                    && (wal == null || unpinned == null || wal.positionAt(unpinned, 1) != null);
        } catch (IOException e) {
            throw FileSystemChecks.failure(files.path(), e);
        }
    }

    @Override
    public boolean isInUse() {
        return log.isLive() || unpinned != null;
    }

    private void closeSideFiles() throws IOException {
        try (LogFiles open = log;
                RollbackJournal undo = journal) {
            journal = null;
            unpinned = null;
            frames = new PageMap();
            log = LogFiles.absent(files);
            ShmFile shm = locked;
            locked = null;
            if (shm != null) {
                shm.unlock(WalIndex.READ_LOCK_0);
            }
        }
    }

    @Override
    public void close() {
        try {
            try {
                closeSideFiles();
            } finally {
                OpenFiles.release(files);
            }
        } catch (IOException e) {
            throw FileSystemChecks.failure(files.path(), e);
        }
    }
}
