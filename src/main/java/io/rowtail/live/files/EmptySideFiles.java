package io.rowtail.live.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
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

    private record Ownership(int uid, int gid, int mode) {
        static final int ROOT = 0;
        static final int PERMISSIONS = 0777;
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
            if (found.mode != mode) {
                Files.setAttribute(file, "unix:mode", mode, NOFOLLOW_LINKS);
            }
        }
    }

    private final DatabaseFiles files;
    private volatile boolean locksOtherwise;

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

    private boolean hasOtherLock() {
        return otherLocks().stream().anyMatch(lock -> lock.toFile().exists());
    }

    /** Null if SQLite was quicker, or if this account cannot give it the database's owner, group and mode. */
    @Nullable
    SideFile create(Path side) throws IOException {
        if (locksOtherwise || !Files.isWritable(files.path()) || !files.isInPlace() || hasOtherLock()) {
            return null;
        }
        EmptiableFile file = null;
        try {
            Ownership wanted = Ownership.of(files.path());
            if (!wanted.hasOneWriter()) {
                return null;
            }
            // Under another name until it has its owner, or the application could find a file that it cannot write.
            Path draft = Files.createFile(
                    side.resolveSibling(".rowtail-"
                            .concat(Long.toHexString(ThreadLocalRandom.current().nextLong()))),
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            try {
                file = new EmptiableFile(draft);
                Files.getFileAttributeView(draft, BasicFileAttributeView.class, NOFOLLOW_LINKS)
                        .setTimes(FileTime.from(Instant.EPOCH), null, null);
                wanted.giveTo(draft);
                FileStamp stamp = FileStamp.of(draft);
                Files.createLink(side, draft);
                return new SideFile(file, stamp);
            } finally {
                Files.deleteIfExists(draft);
            }
        } catch (IOException e) {
            if (file != null) {
                file.close();
            }
            LOG.log(Level.TRACE, "Did not create {0} in advance: {1}", side, e);
            return null;
        }
    }

    /**
     * Passes on a {@code chown} or {@code chmod} of the main file. Removes a file for which that fails, and one of the kind
     * that the journal mode does not use. Returns false if that has to wait for the application to pause.
     */
    boolean tend(Path inUse) throws IOException {
        Path stray = inUse.equals(files.walPath()) ? files.journalPath() : files.walPath();
        boolean isTidy = tryRemove(stray, true);
        return (!isUnused(FileStamp.of(inUse)) || tryAdopt(inUse) || tryRemove(inUse, false)) && isTidy;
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

    /** Returns false if it is too early. Only a lock proves that no connection has just opened the file. */
    private boolean tryRemove(Path side, boolean isStray) throws IOException {
        FileStamp stamp = side.toFile().exists() ? FileStamp.of(side) : FileStamp.ABSENT;
        if (!isUnused(stamp) || (locksOtherwise && !isStray) || !Files.isWritable(requireNonNull(side.getParent()))) {
            return true;
        }
        Instant quietSince = Instant.now().minus(QUIET);
        if (FileStamp.changed(side).isAfter(quietSince)
                || FileStamp.changed(files.path()).isAfter(quietSince)) {
            return false;
        }
        if (!files.path().toFile().exists()) {
            Files.deleteIfExists(side); // Its database has gone, and a new one may have another owner.
        } else if (files.isInPlace() && Files.isWritable(files.path())) {
            files.lock().whileNoneCanUse(side, () -> {
                if (!hasOtherLock() && files.isInPlace() && FileStamp.of(side).equals(stamp)) {
                    Files.deleteIfExists(side);
                }
            });
        }
        return true;
    }
}
