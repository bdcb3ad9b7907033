package io.rowtail.store;

import io.rowtail.RowtailException;
import io.rowtail.support.DurableFiles;
import io.rowtail.support.SharedFile;
import java.io.IOException;
import java.nio.channels.FileLock;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A real directory, locked against other processes by its file {@code lock}, and against this one by a set. */
public final class DirectoryDisk implements Disk {
    static final String LOCK = "lock";

    // The bytes of that file.
    static final int IN_USE = 0;
    static final int LEVEL = 1;

    private static final long RETRY_MILLIS = 50;

    /** Consulted first, since even opening and closing the lock file would drop a lock that this process holds. */
    private static final Set<Object> LOCKED = ConcurrentHashMap.newKeySet();

    private final Path directory;
    private final Object identity;
    private final SharedFile lock;
    private boolean isLevel;
    private @Nullable FileLock level;

    public DirectoryDisk(Path path) throws IOException {
        checkUsable(path);
        DurableFiles.createDirectories(path, ownerOnly("rwx------"));
        directory = path.toRealPath();
        identity = Files.readAttributes(directory, BasicFileAttributes.class).fileKey();
        if (!LOCKED.add(identity)) {
            throw new StoreBusyException(directory.toString());
        }
        try {
            lock = open(LOCK);
            if (lock.tryLock(IN_USE, 1, false) == null) {
                lock.close();
                throw new StoreBusyException(directory.toString());
            }
        } catch (IOException | RuntimeException e) {
            LOCKED.remove(identity);
            throw e;
        }
    }

    /** Lets backup tools skip the directory, if it holds a store and nothing else. */
    public DirectoryDisk tagged() {
        CacheTag.put(this);
        return this;
    }

    /** Whether a process has locked this byte; this one counts for each. For an instant, the question is in its way. */
    static boolean isLocked(Path directory, int position) throws IOException {
        Object identity =
                Files.readAttributes(directory, BasicFileAttributes.class).fileKey();
        if (!LOCKED.add(identity)) {
            return true;
        }
        try {
            if (Files.notExists(directory.resolve(LOCK))) {
                return false;
            }
            try (SharedFile file = new SharedFile(directory.resolve(LOCK), "r")) {
                return file.tryLock(position, 1, true) == null;
            }
        } finally {
            LOCKED.remove(identity);
        }
    }

    /** Checks that a store could be kept at the path, and returns its nearest part that exists. Creates nothing. */
    public static Path checkUsable(Path path) {
        Path existing = checkWritable(path);
        try {
            ForeignFiles.refuse(path);
        } catch (IOException e) {
            throw Store.failure(path, e);
        }
        return existing;
    }

    static Path checkWritable(Path path) {
        Path existing = path.toAbsolutePath();
        while (!Files.exists(existing) && existing.getParent() != null) {
            existing = existing.getParent();
        }
        if (!Files.isDirectory(existing) || !Files.isWritable(existing) || !Files.isExecutable(existing)) {
            throw new RowtailException(("Cannot keep a store in %s, because %s is not a directory that this account can"
                            + " write; choose another state directory.")
                    .formatted(path, existing));
        }
        return existing;
    }

    private static FileAttribute<?> ownerOnly(String permissions) {
        return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions));
    }

    @Override
    public Path directory() {
        return directory;
    }

    @Override
    public boolean isDurable() {
        return true;
    }

    @Override
    public SharedFile open(String name) throws IOException {
        Path path = directory.resolve(name);
        try {
            Files.createFile(path, ownerOnly("rw-------"));
        } catch (FileAlreadyExistsException expected) {
            // It is opened as it is.
        }
        return new SharedFile(path, "rw");
    }

    @Override
    public List<String> list() throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.map(file -> file.getFileName().toString()).toList();
        }
    }

    @Override
    public void delete(String name) throws IOException {
        Files.deleteIfExists(directory.resolve(name));
    }

    @Override
    public void rename(String from, String to) throws IOException {
        Files.move(directory.resolve(from), directory.resolve(to), StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void syncDirectory() throws IOException {
        DurableFiles.sync(directory);
    }

    /** A lock costs no writing, and ends with the process. */
    @Override
    public synchronized void showLevel(boolean isLevel) {
        this.isLevel = isLevel;
        lockLevel();
    }

    /** Another process that asks is in the way for an instant, or for as long as it is stopped. So nobody waits for it. */
    private synchronized void lockLevel() {
        try {
            if (isLevel && level == null) {
                level = lock.tryLock(LEVEL, 1, false);
                if (level == null) {
                    CompletableFuture.delayedExecutor(RETRY_MILLIS, TimeUnit.MILLISECONDS, Runnable::run)
                            .execute(this::lockLevel);
                }
            } else if (!isLevel && level != null) {
                level.release();
                level = null;
            }
        } catch (IOException closed) {
            // It holds no lock then.
        }
    }

    @Override
    public void close() throws IOException {
        try {
            lock.close();
        } finally {
            LOCKED.remove(identity);
        }
    }
}
