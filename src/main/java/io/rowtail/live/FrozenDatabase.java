package io.rowtail.live;

import io.rowtail.RowtailException;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.format.PageMap;
import io.rowtail.format.PageSource;
import io.rowtail.format.WalPosition;
import io.rowtail.live.files.BusyTimeout;
import io.rowtail.live.files.DatabaseFiles;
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
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A database in any journal mode, as it was at one moment. It creates no file, and is thread-safe. In WAL mode it holds
 * read lock 0: no checkpoint but that of the last close can write to the database, and so the log cannot lose the frames
 * that the database lacks. To rule out that one too, it has to hold the database as an ordinary reader does.
 */
public final class FrozenDatabase implements PageSource, AutoCloseable {
    private static final int DEFAULT_PAGE_SIZE = 4096;
    private static final long UNHELD_NANOS = 1_000_000_000;
    private static final int HELD_ATTEMPTS = 3;

    private final DatabaseFiles files;
    private LogFiles log;
    private PageMap frames = new PageMap();
    private @Nullable RollbackJournal journal;
    private boolean holds;
    private @Nullable ShmFile locked;
    private FileStamp stamp = FileStamp.ABSENT;
    private boolean walMode;
    private int pageSize = DEFAULT_PAGE_SIZE;
    private int pageCount;
    private long leftoverBytes;

    private FrozenDatabase(Path database) throws IOException {
        files = OpenFiles.acquire(database);
        log = LogFiles.absent(files);
    }

    /** For a reading that cannot be repeated. It holds the database. */
    public static FrozenDatabase open(Path database) {
        try {
            FrozenDatabase frozen = new FrozenDatabase(database);
            try {
                frozen.freeze(true);
                return frozen;
            } catch (IOException | RuntimeException e) {
                frozen.close();
                throw e;
            }
        } catch (IOException e) {
            throw FileSystemChecks.failure(database, e);
        }
    }

    /** Repeats a reading until the database stays unchanged during it. It holds the database only as a last resort. */
    public static <T> T read(Path database, Function<FrozenDatabase, T> reader) {
        long start = System.nanoTime();
        for (int attempt = 1, held = 0; ; attempt++) {
            held += attempt > HELD_ATTEMPTS && System.nanoTime() - start > UNHELD_NANOS ? 1 : 0;
            try (FrozenDatabase frozen = new FrozenDatabase(database)) {
                try {
                    frozen.freeze(held > 0);
                    T result = reader.apply(frozen);
                    frozen.checkUnchanged();
                    return result;
                } catch (RowtailException e) {
                    if (held == HELD_ATTEMPTS || !frozen.stamp.exists() || frozen.isUnchanged()) {
                        throw e;
                    }
                }
            } catch (IOException e) {
                throw FileSystemChecks.failure(database, e);
            }
        }
    }

    private void freeze(boolean hold) throws IOException {
        if (hold) {
            files.lock().hold();
            holds = true;
        }
        // The log can reset once if the database has all of its frames, or be removed. Then it is read again.
        if (!BusyTimeout.until(this::tryFreeze)) {
            throw new RowtailException(name() + " is busy with a long checkpoint or an exclusive connection, or its log"
                    + " is damaged; try again, or stop all of its users so that SQLite recovers it.");
        }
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
            if (holds && log.isLive()) {
                files.lock().keepIndex(shm);
            }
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
        walMode = header.wal();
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
        if (journal == null || !journal.holdsTransaction()) {
            return false;
        }
        journal.readOn(Integer.MAX_VALUE);
        pageCount = journal.originalPages();
        return true;
    }

    private boolean readLog(DatabaseHeader header, CommittedLog committed) throws IOException {
        frames = new PageMap();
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
        byte[] buffer = new byte[WalFile.BUFFER_BYTES];
        for (WalPosition at = new WalPosition(end.salts(), 0, 0); at.frame() < end.frames(); ) {
            WalFile.Batch batch = wal.read(end, committed.index(), at, buffer);
            if (batch.isEmpty()) {
                return false;
            }
            batch.forEach((page, bytes, offset, pages, position) -> frames.put(page, position.frame()));
            at = batch.to();
        }
        return true;
    }

    public Path path() {
        return files.path();
    }

    public boolean isWal() {
        return walMode;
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
    public byte[] page(int number) {
        byte[] page = new byte[pageSize];
        read(number, 1, page);
        return page;
    }

    /** Reads consecutive pages into the buffer. */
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

    /** False if what was read may be inconsistent, because a checkpoint or a commit has got past the locks. */
    private boolean isUnchanged() {
        try {
            return stamp.equals(FileStamp.of(files.path()))
                    && (holds || journal == null || !journal.hasBegun() || journal.holdsTransaction());
        } catch (IOException e) {
            throw FileSystemChecks.failure(files.path(), e);
        }
    }

    public void checkUnchanged() {
        if (!isUnchanged()) {
            throw new RowtailException(name() + " changed while it was being read; try again.");
        }
    }

    private void closeSideFiles() throws IOException {
        try (LogFiles open = log;
                RollbackJournal undo = journal) {
            journal = null;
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
                if (holds) {
                    files.lock().release();
                }
            } finally {
                OpenFiles.release(files);
            }
        } catch (IOException e) {
            throw FileSystemChecks.failure(files.path(), e);
        }
    }
}
