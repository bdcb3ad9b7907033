package io.rowtail.wal;

import io.rowtail.RowtailException;
import io.rowtail.format.CorruptDatabaseException;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.format.PageMap;
import io.rowtail.format.PageSource;
import io.rowtail.format.WalPosition;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A database in any journal mode, as it was at one moment. It holds the locks of an ordinary reader, creates no file,
 * and is thread-safe. In WAL mode it holds read lock 0: no checkpoint can write to the database, and so the log cannot
 * lose the frames that the database lacks.
 */
public final class FrozenDatabase implements PageSource, AutoCloseable {
    private static final int DEFAULT_PAGE_SIZE = 4096;

    private final DatabaseFiles files;
    private PageMap frames = new PageMap();
    private @Nullable ShmFile locked;
    private @Nullable WalFile wal;
    private Stamp stamp = Stamp.ABSENT;
    private boolean walMode;
    private int pageSize = DEFAULT_PAGE_SIZE;
    private int pageCount;

    private FrozenDatabase(DatabaseFiles files) {
        this.files = files;
    }

    public static FrozenDatabase open(Path database) {
        try {
            FrozenDatabase frozen = new FrozenDatabase(OpenFiles.acquire(database));
            try {
                frozen.freeze();
                return frozen;
            } catch (IOException | RuntimeException e) {
                frozen.close();
                throw e;
            }
        } catch (IOException e) {
            throw Host.failure(database, e);
        }
    }

    private void freeze() throws IOException {
        ShmFile shm = files.shm();
        if (shm != null) {
            if (!Patience.until(() -> shm.tryLock(WalIndex.READ_LOCK_0))) {
                throw new RowtailException(name() + " is busy with a long checkpoint; try again.");
            }
            locked = shm;
        }
        stamp = Stamp.of(files.path());
        DatabaseHeader header = files.header();
        if (header == null) {
            return;
        }
        if (files.hasHotJournal()) {
            throw new RowtailException(name() + " has a transaction that a crash left unfinished; query it once with"
                    + " SQLite, which rolls that back.");
        }
        walMode = header.wal();
        pageSize = header.pageSize();
        // The log can reset once, if the database has all of its frames. Then they are read again.
        if (!Patience.until(() -> readLog(header))) {
            throw new RowtailException(name() + "-wal is damaged; stop all of its users, so that SQLite recovers it.");
        }
    }

    private boolean readLog(DatabaseHeader header) throws IOException {
        frames = new PageMap();
        Committed committed = files.committed();
        WalIndex.Header log = committed.log();
        wal = files.wal();
        if (wal == null || log.frames() == 0 || log.pageSize() != pageSize) {
            pageCount = pageCount(header, stamp.size(), name());
            return true;
        }
        pageCount = log.pageCount();
        byte[] buffer = new byte[WalFile.BUFFER_BYTES];
        for (WalPosition at = new WalPosition(log.salts(), 0, 0); at.frame() < log.frames(); ) {
            WalPosition from = at;
            at = wal.read(
                    log,
                    committed.index(),
                    from,
                    buffer,
                    (page, bytes, offset, pages, end) -> frames.put(page, end.frame()));
            if (at.equals(from)) {
                return false;
            }
        }
        if (committed.backfilled() == log.frames()) {
            frames = new PageMap(); // The database has them all, and they may be overwritten.
        }
        return true;
    }

    /** The size of a database whose log adds nothing. */
    static int pageCount(DatabaseHeader header, long fileBytes, String name) {
        long present = (fileBytes + header.pageSize() - 1) / header.pageSize();
        long count = header.pageCount() != 0 ? header.pageCount() : present;
        if (count > present) {
            throw new CorruptDatabaseException(
                    name, present + 1, "the file ends there, but should have %d pages".formatted(count));
        }
        if (count >= Integer.MAX_VALUE) {
            throw new RowtailException(
                    name + " has over 2 billion pages, which is the limit; give it a larger page size.");
        }
        return (int) count;
    }

    public Path path() {
        return files.path();
    }

    public boolean isWal() {
        return walMode;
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
            for (int i = 0; wal != null && i < count; i++) {
                int frame = (int) frames.get(first + i);
                if (frame != 0) {
                    System.arraycopy(wal.page(frame, pageSize), 0, buffer, i * pageSize, pageSize);
                }
            }
        } catch (IOException e) {
            throw Host.failure(files.path(), e);
        }
    }

    /**
     * False if what was read may be inconsistent. That takes a database that had no wal-index to lock, and an
     * application that has since opened it and run a checkpoint.
     */
    public boolean isUnchanged() {
        try {
            return stamp.equals(Stamp.of(files.path()));
        } catch (IOException e) {
            throw Host.failure(files.path(), e);
        }
    }

    public void checkUnchanged() {
        if (!isUnchanged()) {
            throw new RowtailException(name() + " changed while it was being read; try again.");
        }
    }

    @Override
    public void close() {
        try {
            try {
                if (locked != null) {
                    locked.unlock(WalIndex.READ_LOCK_0);
                }
            } finally {
                OpenFiles.release(files);
            }
        } catch (IOException e) {
            throw Host.failure(files.path(), e);
        }
    }
}
