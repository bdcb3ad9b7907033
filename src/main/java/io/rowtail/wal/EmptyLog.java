package io.rowtail.wal;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import io.rowtail.SharedFile;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Makes an empty {@code -wal} file while no connection is open. SQLite treats it as absent, and then writes its next log
 * into it. So that log is open here before it begins, however briefly it lives.
 */
final class EmptyLog {
    private static final System.Logger LOG = System.getLogger(EmptyLog.class.getName());
    private static final String OWNERSHIP = "unix:uid,gid,mode";
    private static final int PERMISSIONS = 0777;
    private static final int GROUP_WRITE = 0020;

    private EmptyLog() {}

    /** Null if this account cannot make one that is as usable to the application as its own. */
    static @Nullable LogFiles create(DatabaseFiles files) throws IOException {
        if (!Files.isWritable(files.path())) {
            return null;
        }
        SharedFile file = null;
        FileStamp stamp;
        try {
            // Under another name until it has its owner, or the application could find a log that it cannot write.
            Path draft = Files.createTempFile(requireNonNull(files.path().getParent()), ".rowtail-", "-wal");
            try {
                file = new SharedFile(draft, "r");
                matchOwner(draft, files.path());
                stamp = FileStamp.of(draft);
                Files.createLink(files.walPath(), draft);
            } finally {
                Files.deleteIfExists(draft);
            }
        } catch (IOException e) {
            if (file != null) {
                file.close();
            }
            if (e instanceof FileAlreadyExistsException) {
                return LogFiles.open(files);
            }
            LOG.log(Level.DEBUG, "Cannot create {0} in advance: {1}", files.walPath(), e);
            return null;
        }
        return new LogFiles(files, file, stamp).assessed();
    }

    /** Passes on a {@code chown} or {@code chmod} of the main file to an unused log, where this account may. */
    static void refresh(DatabaseFiles files) {
        try {
            if (isUnused(files) && Files.isWritable(files.path())) {
                matchOwner(files.walPath(), files.path());
            }
        } catch (IOException e) {
            LOG.log(Level.DEBUG, "Cannot give {0} the owner of its database: {1}", files.walPath(), e);
        }
    }

    /** Whether the {@code -wal} file is empty, with no sign of a connection. */
    static boolean isUnused(DatabaseFiles files) throws IOException {
        FileStamp wal = FileStamp.of(files.walPath());
        return wal.exists() && wal.size() == 0 && !files.shmPath().toFile().exists();
    }

    private static void matchOwner(Path log, Path database) throws IOException {
        Map<String, Object> wanted = Files.readAttributes(database, OWNERSHIP);
        Map<String, Object> found = Files.readAttributes(log, OWNERSHIP, NOFOLLOW_LINKS);
        int mode = (Integer) requireNonNull(wanted.get("mode"));
        if (!Objects.equals(found.get("mode"), mode)) {
            Files.setAttribute(log, "unix:mode", mode & PERMISSIONS, NOFOLLOW_LINKS);
        }
        boolean isRoots = !Objects.equals(found.get("uid"), wanted.get("uid"));
        if (isRoots) {
            Files.setAttribute(log, "unix:uid", wanted.get("uid"), NOFOLLOW_LINKS);
        }
        // The owner's own SQLite leaves the group as it comes, which matters only if that group writes.
        if (!Objects.equals(found.get("gid"), wanted.get("gid")) && (isRoots || (mode & GROUP_WRITE) != 0)) {
            Files.setAttribute(log, "unix:gid", wanted.get("gid"), NOFOLLOW_LINKS);
        }
    }
}
