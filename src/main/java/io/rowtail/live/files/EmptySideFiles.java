package io.rowtail.live.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The only files that Rowtail makes, changes or removes beside a database: an empty {@code -wal} or {@code -journal} file
 * while there is none. SQLite treats it as absent, and then writes its next log or journal into it. So that is open here
 * before it begins, however briefly it lives. The file is dated 1970, which tells it from one that SQLite has emptied.
 * Thread-safe.
 */
public final class EmptySideFiles {
    private static final System.Logger LOG = System.getLogger(EmptySideFiles.class.getName());
    /** An application that was at work more recently may be back at once, and must not meet an exclusive lock. */
    private static final Duration QUIET = Duration.ofMillis(100);

    /** Longer than a {@link SpareFile} keeps one. */
    private static final Duration DRAFT_LIFE = Duration.ofSeconds(5);

    private static final Set<Path> SWEPT = ConcurrentHashMap.newKeySet();
    private static final FileAttribute<?> PRIVATE =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));

    private record Ownership(int uid, int gid, int mode) {
        static final int ROOT = 0;
        static final int PERMISSIONS = 0777;
        static final int OWNER_WRITES = 0200;
        static final int OTHERS_WRITE = 0022;

        static Ownership of(Path file) throws IOException {
            Map<String, Object> found = Files.readAttributes(file, "unix:uid,gid,mode", NOFOLLOW_LINKS);
            return new Ownership(
                    (Integer) requireNonNull(found.get("uid")),
                    (Integer) requireNonNull(found.get("gid")),
                    (Integer) requireNonNull(found.get("mode")) & PERMISSIONS);
        }

        /** Where others write too, perhaps through an ACL, there is no telling who has to own a side file. */
        boolean hasOneWriter() {
            return (mode & OTHERS_WRITE) == 0;
        }

        void giveTo(Path file) throws IOException {
            Ownership found = of(file);
            if (found.gid != gid) {
                Files.setAttribute(file, "unix:gid", gid, NOFOLLOW_LINKS);
            }
            // Root can use any file, and a database that is root's for the moment may be about to get its owner back.
            if (found.uid != uid && uid != ROOT) {
                Files.setAttribute(file, "unix:uid", uid, NOFOLLOW_LINKS);
            }
            // It may outlast a time in which the database is read-only.
            if (found.mode != (mode | OWNER_WRITES)) {
                Files.setAttribute(file, "unix:mode", mode | OWNER_WRITES, NOFOLLOW_LINKS);
            }
        }
    }

    private final DatabaseFiles files;
    private volatile boolean locksOtherwise;
    private volatile boolean locksAsUsual;

    EmptySideFiles(DatabaseFiles files) {
        this.files = files;
    }

    /** Whether the file was made here, and SQLite has not written it. */
    public static boolean isUnused(FileStamp side) {
        return side.exists() && side.size() == 0 && side.modified().equals(Instant.EPOCH);
    }

    /** The files by which builds of SQLite lock a database instead of by POSIX locks. */
    List<Path> otherLocks() {
        return List.of(files.side(".lock"), files.side("-tshm"));
    }

    /** From now on no file is made, and none that may be in use is removed, since no lock could prove that it is not. */
    void sawOtherLock() {
        locksOtherwise = true;
    }

    /** Says that the application has removed a {@code -shm} file, which only SQLite's usual locking has. */
    public void sawUsualLocks() {
        locksAsUsual = true;
    }

    public boolean hasSeenUsualLocks() {
        return locksAsUsual;
    }

    private boolean hasOtherLock() {
        return otherLocks().stream().anyMatch(lock -> lock.toFile().exists());
    }

    /** An empty file under a name of its own, so that the application never finds one that it cannot write. */
    final class Draft implements Closeable {
        private final Path path;
        private final Ownership ownership;
        private final SideFile file;

        private Draft(Path path, Ownership ownership) throws IOException {
            this.path = path;
            this.ownership = ownership;
            Files.getFileAttributeView(path, BasicFileAttributeView.class, NOFOLLOW_LINKS)
                    .setTimes(FileTime.from(Instant.EPOCH), null, null);
            ownership.giveTo(path);
            FileStamp stamp = FileStamp.of(path);
            file = new SideFile(new EmptiableFile(path), stamp);
        }

        /**
         * Gives it the side file's name. Null if the database is no longer as it was.
         *
         * @throws FileAlreadyExistsException if SQLite was quicker
         */
        @Nullable
        SideFile putAt(Path side) throws IOException {
            if (!mayCreate() || !ownership.equals(Ownership.of(files.path()))) {
                return null;
            }
            Files.createLink(side, path);
            path.toFile().delete();
            return file;
        }

        /** For one that has not been put in place. */
        @Override
        public void close() throws IOException {
            path.toFile().delete();
            file.close();
        }
    }

    private boolean mayCreate() throws IOException {
        return !locksOtherwise && files.isInPlace() && !hasOtherLock();
    }

    /** Null if none may be made, or if this account cannot give it the database's owner, group and mode. */
    @Nullable
    Draft draft() {
        Path directory = requireNonNull(files.path().getParent());
        if (SWEPT.add(directory)) {
            removeAbandonedDrafts(directory);
        }
        Path path = directory.resolve(".draft-"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong()) + "-rowtail");
        try {
            Ownership wanted = Ownership.of(files.path());
            return wanted.hasOneWriter() && Files.isWritable(files.path()) && mayCreate()
                    ? new Draft(Files.createFile(path, PRIVATE), wanted)
                    : null;
        } catch (IOException e) {
            LOG.log(Level.TRACE, "Did not create a side file of {0} in advance: {1}", files.path(), e);
            path.toFile().delete();
            return null;
        }
    }

    /** Those of a process that was killed. */
    private static void removeAbandonedDrafts(Path directory) {
        try (DirectoryStream<Path> drafts = Files.newDirectoryStream(directory, ".draft-????????????????-rowtail")) {
            for (Path draft : drafts) {
                if (isUnused(FileStamp.of(draft))
                        && FileStamp.changed(draft).isBefore(Instant.now().minus(DRAFT_LIFE))) {
                    Files.deleteIfExists(draft);
                }
            }
        } catch (IOException e) {
            LOG.log(Level.DEBUG, "Cannot look for abandoned drafts in {0}: {1}", directory, e);
        }
    }

    /**
     * Passes on a {@code chown} or {@code chmod} of the main file. Removes a file for which that fails, one that has a
     * second name, and one of the kind that the journal mode does not use. Returns false if that has to wait for the application to pause.
     */
    boolean tend(Path inUse) throws IOException {
        Path stray = inUse.equals(files.walPath()) ? files.journalPath() : files.walPath();
        boolean isTidy = tryRemove(stray, true);
        return (!isUnused(FileStamp.ofSide(inUse))
                        || (!hasSecondName(inUse) && tryAdopt(inUse))
                        || tryRemove(inUse, false))
                && isTidy;
    }

    /**
     * Whether an empty file has been hard-linked, as by {@code cp -al}. SQLite would remove only one of its names, and the other
     * would keep a transaction that passes for unfinished.
     */
    public static boolean hasSecondName(Path side) throws IOException {
        try {
            return isUnused(FileStamp.ofSide(side)) && (Integer) Files.getAttribute(side, "unix:nlink") > 1;
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    private boolean tryAdopt(Path side) {
        try {
            Ownership wanted = Ownership.of(files.path());
            wanted.giveTo(side);
            return wanted.hasOneWriter();
        } catch (IOException e) {
            LOG.log(Level.DEBUG, "Cannot give {0} the owner of its database: {1}", side, e);
            return false;
        }
    }

    /** For when the database is no longer followed. It waits a moment for the application to pause. */
    public void removeAll() throws IOException {
        BusyTimeout.until(
                () -> tryRemove(files.walPath(), false) && tryRemove(files.journalPath(), false), 2 * QUIET.toNanos());
    }

    /**
     * Returns false if it is too early. Only a lock proves that no connection has just opened the file. A connection
     * that takes no locks shows by its descriptor, if at all.
     */
    private boolean tryRemove(Path side, boolean isStray) throws IOException {
        FileStamp stamp = FileStamp.ofSide(side);
        if (!isUnused(stamp) || (locksOtherwise && !isStray)) {
            return true;
        }
        if (!Files.isWritable(requireNonNull(side.getParent()))) {
            if (isUseless(side)) {
                LOG.log(Level.WARNING, "The application cannot write the empty file {0}; delete it.", side);
            }
            return true;
        }
        Instant quietSince = Instant.now().minus(QUIET);
        if (FileStamp.changed(side).isAfter(quietSince)
                || FileStamp.changed(files.path()).isAfter(quietSince)) {
            return false;
        }
        if (OpenDescriptors.hasWriter(side)) {
            return true;
        }
        if (isUseless(side) && !files.shmPath().toFile().exists()) {
            Files.deleteIfExists(side);
        } else if (files.isInPlace() && Files.isWritable(files.path())) {
            files.lock().whileNoneCanUse(side, () -> {
                if (!hasOtherLock() && files.isInPlace() && FileStamp.of(side).equals(stamp)) {
                    Files.deleteIfExists(side);
                }
            });
        }
        return true;
    }

    /** Whether its database has gone, or now belongs to an account that cannot write it. */
    private boolean isUseless(Path side) throws IOException {
        try {
            int owner = Ownership.of(files.path()).uid;
            return owner != Ownership.ROOT && owner != Ownership.of(side).uid;
        } catch (NoSuchFileException e) {
            return !files.path().toFile().exists();
        }
    }
}
