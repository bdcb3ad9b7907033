package io.rowtail.live.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.rowtail.RowtailException;
import io.rowtail.format.CorruptDatabaseException;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.support.SharedFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The descriptors of one database that can carry locks: its main file and its {@code -shm} files. Everyone in the process
 * shares them, since closing a second descriptor of a file would drop the locks on the first. Thread-safe.
 */
public final class DatabaseFiles {
    private final Path path;
    private final Path walPath;
    private final Path shmPath;
    private final Path journalPath;
    private final FileStamp opened;
    private final SharedFile main;
    private final ConnectionLock lock = new ConnectionLock(this);
    private final EmptySideFiles emptySideFiles = new EmptySideFiles(this);
    /** With the number of its users. A removed one stays open while its log is being drained. */
    private final Map<ShmFile, Integer> shmFiles = new HashMap<>();

    public DatabaseFiles(Path path) throws IOException {
        this.path = path;
        walPath = side("-wal");
        shmPath = side("-shm");
        journalPath = side("-journal");
        FileSystemChecks.checkNotOpenInThisProcess(path, shmPath);
        opened = FileStamp.of(path);
        main = new SharedFile(path, "r");
    }

    public Path path() {
        return path;
    }

    public Path walPath() {
        return walPath;
    }

    public Path shmPath() {
        return shmPath;
    }

    public Path journalPath() {
        return journalPath;
    }

    Path side(String suffix) {
        return path.resolveSibling(path.getFileName() + suffix);
    }

    public Object identity() {
        return opened.identity();
    }

    /**
     * Whether the path still names the main file that is open. A symbolic link to it does not, since SQLite keeps the side
     * files beside the link's target.
     */
    public boolean isInPlace() throws IOException {
        return FileStamp.of(path, NOFOLLOW_LINKS).isSameFile(opened);
    }

    /** The main file's stamp, or a gap if the path no longer names it. */
    public FileStamp stampInPlace() throws IOException {
        FileStamp stamp = FileStamp.of(path, NOFOLLOW_LINKS);
        if (!stamp.isSameFile(opened)) {
            throw new GapException(GapException.Kind.OVERWRITTEN, "it was removed or replaced");
        }
        return stamp;
    }

    public SharedFile main() {
        return main;
    }

    public ConnectionLock lock() {
        return lock;
    }

    public EmptySideFiles emptySideFiles() {
        return emptySideFiles;
    }

    /** Null for an empty file, which is a valid database. */
    @Nullable
    public DatabaseHeader header() throws IOException {
        byte[] bytes = new byte[DatabaseHeader.SIZE];
        return main.read(0, bytes, 0, bytes.length) == 0 ? null : DatabaseHeader.parse(bytes, path.toString());
    }

    /** How SQLite would open the file now. A log with content makes it use WAL mode, whatever the header says. */
    public FileMode mode() throws IOException {
        DatabaseHeader header = header();
        if (header == null) {
            throw new RowtailException(path + " is empty so far.");
        }
        return new FileMode(header.wal() || SideFile.find(walPath).size() > 0, header.pageSize());
    }

    /** False too if the file is no database at the moment. */
    public boolean isWal() throws IOException {
        try {
            return mode().wal();
        } catch (RowtailException e) {
            return false;
        }
    }

    /** False too if the file is no database at the moment. */
    public boolean hasMode(FileMode mode) throws IOException {
        try {
            return mode().equals(mode);
        } catch (RowtailException e) {
            return false;
        }
    }

    /** The size of the database if the main file alone is all of it. */
    public int pageCount(DatabaseHeader header) throws IOException {
        int count = pageCountOf(header);
        long present = pagesPresent(header);
        if (count > present) {
            throw new CorruptDatabaseException(
                    path.toString(), present + 1, "the file ends there, but should have %d pages".formatted(count));
        }
        return count;
    }

    /** The size that a header gives, which the file need not have. */
    public int pageCountOf(DatabaseHeader header) throws IOException {
        long count = header.pageCount() != 0 ? header.pageCount() : pagesPresent(header);
        if (count >= Integer.MAX_VALUE) {
            throw new RowtailException(
                    path + " has over 2 billion pages, which is the limit; give it a larger page size.");
        }
        return (int) count;
    }

    private long pagesPresent(DatabaseHeader header) throws IOException {
        return (main.size() + header.pageSize() - 1) / header.pageSize();
    }

    /** The {@code -shm} file that is in place, if any. Pass it to {@link #release} once. */
    public synchronized @Nullable ShmFile openShm() throws IOException {
        FileStamp stamp = SideFile.find(shmPath);
        for (ShmFile open : shmFiles.keySet()) {
            if (open.stamp().isSameFile(stamp)) {
                return retain(open);
            }
        }
        SideFile file = SideFile.open(shmPath, stamp);
        return file == null ? null : retain(new ShmFile(shmPath, file));
    }

    /** Whether a connection is known to share the wal-index. */
    public boolean isIndexInUse() throws IOException {
        ShmFile shm = openShm();
        if (shm == null) {
            return false;
        }
        try {
            return shm.use() == ShmFile.Use.IN_USE;
        } finally {
            release(shm);
        }
    }

    public synchronized ShmFile retain(ShmFile shm) {
        shmFiles.merge(shm, 1, Integer::sum);
        return shm;
    }

    public synchronized void release(ShmFile shm) throws IOException {
        if (shmFiles.computeIfPresent(shm, (file, users) -> users == 1 ? null : users - 1) == null) {
            shm.close();
        }
    }

    public void close() throws IOException {
        main.close();
    }
}
