package io.rowtail.wal;

import io.rowtail.NativeSqlite;
import io.rowtail.RowtailException;
import io.rowtail.SharedFile;
import io.rowtail.format.Bytes;
import io.rowtail.format.DatabaseHeader;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;

/**
 * The descriptors of one database and its side files, which all close together. While they hold the shared lock, no
 * connection can delete the log or change the journal mode. Thread-safe.
 */
final class DatabaseFiles {
    private static final long PENDING_BYTE = 1 << 30;
    private static final long RESERVED_BYTE = PENDING_BYTE + 1;
    private static final long SHARED_FIRST = PENDING_BYTE + 2;
    private static final int SHARED_SIZE = 510;
    private static final long JOURNAL_MAGIC = 0xd9d505f9_20a163d7L;

    private final Path path;
    private final Object identity;
    private final SharedFile main;
    private final List<Closeable> descriptors = new ArrayList<>();
    private final Map<Path, Object> identities = new LinkedHashMap<>();
    /** Held so that the JVM keeps track of it. */
    private @Nullable FileLock sharedLock;

    private @Nullable WalFile wal;
    private @Nullable ShmFile shm;
    private @Nullable Log log;
    private volatile boolean retired;

    DatabaseFiles(Path path) throws IOException {
        this.path = path;
        Host.checkNotOpenInThisProcess(path, side("-shm"));
        identity = Stamp.of(path).identity();
        main = new SharedFile(path, "r");
        descriptors.add(main);
    }

    Path path() {
        return path;
    }

    Object identity() {
        return identity;
    }

    SharedFile main() {
        return main;
    }

    /** Takes the shared lock as SQLite does, by way of the pending byte, so that a waiting writer is not starved. */
    synchronized void lockShared() throws IOException {
        boolean locked = Patience.until(() -> {
            if (sharedLock == null) {
                try (FileLock pending = main.tryLock(PENDING_BYTE, 1, true)) {
                    sharedLock = pending == null ? null : main.tryLock(SHARED_FIRST, SHARED_SIZE, true);
                }
            }
            return sharedLock != null;
        });
        if (!locked) {
            throw new RowtailException(path + " is locked exclusively by another process; end its transaction, and have"
                    + " it use PRAGMA locking_mode=NORMAL.");
        }
    }

    /** Null for an empty file, which is a valid database. */
    @Nullable
    DatabaseHeader header() throws IOException {
        byte[] bytes = new byte[DatabaseHeader.SIZE];
        return main.read(0, bytes, 0, bytes.length) == 0 ? null : DatabaseHeader.parse(bytes, path.toString());
    }

    /** Whether a writer died in rollback mode, leaving the file half changed until SQLite next opens it. */
    synchronized boolean hasHotJournal() throws IOException {
        Path journal = side("-journal");
        if (!Files.exists(journal)) {
            return false;
        }
        byte[] magic = new byte[Long.BYTES];
        try (SharedFile file = new SharedFile(journal, "r")) {
            file.read(0, magic, 0, magic.length);
        } catch (IOException e) {
            if (Files.exists(journal)) {
                throw e;
            }
        }
        if (Bytes.i64(magic, 0) != JOURNAL_MAGIC) {
            return false;
        }
        try (FileLock noWriter = main.tryLock(RESERVED_BYTE, 1, true)) {
            return noWriter != null && Files.exists(journal);
        }
    }

    /** Null while the file does not exist. */
    synchronized @Nullable WalFile wal() throws IOException {
        if (wal == null && discover(side("-wal"))) {
            SharedFile file = new SharedFile(side("-wal"), "r");
            descriptors.add(file);
            wal = new WalFile(file);
        }
        return wal;
    }

    /** Null while the file does not exist. */
    synchronized @Nullable ShmFile shm() throws IOException {
        if (shm == null && discover(side("-shm"))) {
            shm = new ShmFile(side("-shm"));
            descriptors.add(shm);
        }
        return shm;
    }

    private boolean discover(Path file) throws IOException {
        // An empty side file may be so new that root has not handed it over yet.
        if (file.toFile().length() == 0 && !Files.isReadable(file)) {
            return false;
        }
        Host.checkReadable(file);
        identities.put(file, Stamp.of(file).identity());
        return true;
    }

    /** Whether the side files' paths still lead to the files that are open. */
    synchronized boolean sideFilesAreInPlace() throws IOException {
        for (Map.Entry<Path, Object> file : identities.entrySet()) {
            if (!Stamp.of(file.getKey()).identity().equals(file.getValue())) {
                return false;
            }
        }
        return true;
    }

    /** What is committed, whether or not any connection is open. */
    synchronized Committed committed() throws IOException {
        WalFile frames = wal();
        ShmFile memory = shm();
        if (frames == null) {
            return new Committed(WalFile.EMPTY, null);
        }
        ShmFile.Use use = memory == null ? ShmFile.Use.ABANDONED : memory.use();
        WalIndex index = memory == null || use == ShmFile.Use.ABANDONED ? null : memory.index();
        WalIndex.Header recovered = use == ShmFile.Use.IN_USE ? null : frames.recover();
        WalIndex.Header stated = index == null ? null : index.settledHeader();
        if (stated != null && (recovered == null || frames.fits(stated, recovered))) {
            return new Committed(stated, index);
        }
        return new Committed(recovered != null ? recovered : frames.recover(), null);
    }

    /** The one follower of this database's log, set up on first use. */
    synchronized Log log() throws IOException {
        if (log == null) {
            log = new Log(this, Host.canCreateSideFiles(path, side("-shm")) && connect());
        }
        return log;
    }

    /**
     * An idle read-only connection makes SQLite create or recover the wal-index. It cannot checkpoint, and is never
     * used again, since its unlocking would undo the pin.
     */
    private boolean connect() throws IOException {
        SQLiteConfig config = new SQLiteConfig();
        config.setReadOnly(true);
        try {
            Connection connection = NativeSqlite.connect(path.toUri().toString(), config);
            descriptors.add(() -> close(connection));
            try (Statement statement = connection.createStatement()) {
                return statement.execute("PRAGMA schema_version");
            }
        } catch (SQLException e) {
            retire();
            throw new IOException(e.getMessage(), e);
        }
    }

    private static void close(Connection connection) throws IOException {
        try {
            connection.close();
        } catch (SQLException e) {
            throw new IOException(e);
        }
    }

    /** Admits no new users, because the locks may have been lost or the files replaced. */
    void retire() {
        retired = true;
    }

    boolean isRetired() {
        return retired;
    }

    private Path side(String suffix) {
        return path.resolveSibling(path.getFileName() + suffix);
    }

    synchronized void close() throws IOException {
        for (Closeable descriptor : descriptors) {
            descriptor.close();
        }
    }
}
