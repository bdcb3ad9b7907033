package io.rowtail.wal;

import io.rowtail.RowtailException;
import io.rowtail.SharedFile;
import io.rowtail.format.CorruptDatabaseException;
import io.rowtail.format.DatabaseHeader;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The descriptors of one database that can carry locks: its main file and its {@code -shm} files. Everyone in the process
 * shares them, since closing a second descriptor of a file would drop the locks on the first. Thread-safe.
 */
final class DatabaseFiles {
    private final Path path;
    private final Path walPath;
    private final Path shmPath;
    private final FileStamp opened;
    private final SharedFile main;
    private final ConnectionLock lock = new ConnectionLock(this);
    /** With the number of its users. A removed one stays open while its log is being drained. */
    private final Map<ShmFile, Integer> shmFiles = new HashMap<>();

    DatabaseFiles(Path path) throws IOException {
        this.path = path;
        walPath = side("-wal");
        shmPath = side("-shm");
        FileSystemChecks.checkNotOpenInThisProcess(path, shmPath);
        opened = FileStamp.of(path);
        main = new SharedFile(path, "r");
    }

    Path path() {
        return path;
    }

    Path walPath() {
        return walPath;
    }

    Path shmPath() {
        return shmPath;
    }

    Path side(String suffix) {
        return path.resolveSibling(path.getFileName() + suffix);
    }

    Object identity() {
        return opened.identity();
    }

    /** Whether the path still leads to the main file that is open. */
    boolean isInPlace() throws IOException {
        return FileStamp.of(path).isSameFile(opened);
    }

    SharedFile main() {
        return main;
    }

    ConnectionLock lock() {
        return lock;
    }

    /** Null for an empty file, which is a valid database. */
    @Nullable
    DatabaseHeader header() throws IOException {
        byte[] bytes = new byte[DatabaseHeader.SIZE];
        return main.read(0, bytes, 0, bytes.length) == 0 ? null : DatabaseHeader.parse(bytes, path.toString());
    }

    /** The size of the database if its log adds nothing. */
    int pageCount(DatabaseHeader header) throws IOException {
        long present = (main.size() + header.pageSize() - 1) / header.pageSize();
        long count = header.pageCount() != 0 ? header.pageCount() : present;
        if (count > present) {
            throw new CorruptDatabaseException(
                    path.toString(), present + 1, "the file ends there, but should have %d pages".formatted(count));
        }
        if (count >= Integer.MAX_VALUE) {
            throw new RowtailException(
                    path + " has over 2 billion pages, which is the limit; give it a larger page size.");
        }
        return (int) count;
    }

    /** The stamp of a side file that can be opened, or else {@link FileStamp#ABSENT}. */
    static FileStamp findSideFile(Path file) throws IOException {
        FileStamp stamp = file.toFile().exists() ? FileStamp.of(file) : FileStamp.ABSENT;
        if (stamp.exists() && !Files.isReadable(file)) {
            // An empty one may be so new that root has not handed it over yet.
            if (stamp.size() > 0 && FileStamp.of(file).equals(stamp)) {
                FileSystemChecks.checkReadable(file);
            }
            return FileStamp.ABSENT;
        }
        return stamp;
    }

    /** The {@code -shm} file that is in place, if any. Pass it to {@link #release} once. */
    synchronized @Nullable ShmFile openShm() throws IOException {
        FileStamp stamp = findSideFile(shmPath);
        for (ShmFile open : shmFiles.keySet()) {
            if (open.stamp().isSameFile(stamp)) {
                return retain(open);
            }
        }
        try {
            return stamp.exists() ? retain(new ShmFile(shmPath, stamp)) : null;
        } catch (FileNotFoundException e) {
            if (FileStamp.of(shmPath).equals(stamp)) {
                throw e;
            }
            return null;
        }
    }

    synchronized ShmFile retain(ShmFile shm) {
        shmFiles.merge(shm, 1, Integer::sum);
        return shm;
    }

    synchronized void release(ShmFile shm) throws IOException {
        if (shmFiles.computeIfPresent(shm, (file, users) -> users == 1 ? null : users - 1) == null) {
            shm.close();
        }
    }

    void close() throws IOException {
        main.close();
    }
}
