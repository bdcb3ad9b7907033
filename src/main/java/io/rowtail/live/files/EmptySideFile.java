package io.rowtail.live.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import io.rowtail.SharedFile;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Makes an empty {@code -wal} or {@code -journal} file while there is none. SQLite treats it as absent, and then writes its
 * next log or journal into it. So that is open here before it begins, however briefly it lives. The file is dated 1970,
 * which tells it from one that SQLite has emptied.
 */
public final class EmptySideFile {
    private static final System.Logger LOG = System.getLogger(EmptySideFile.class.getName());
    private static final String OWNERSHIP = "unix:uid,gid,mode";
    private static final int PERMISSIONS = 0777;
    private static final int OTHERS_WRITE = 0022;
    private static final Integer ROOT = 0;

    private EmptySideFile() {}

    /** Null if SQLite was quicker, or if this account cannot make one that is as usable to the application as its own. */
    public static @Nullable SideFile create(Path database, Path side) throws IOException {
        if (!Files.isWritable(database)) {
            return null;
        }
        SharedFile file = null;
        try {
            // Where others write too, perhaps through an ACL, there is no telling who has to own the file.
            if (((Integer) Files.getAttribute(database, "unix:mode") & OTHERS_WRITE) != 0) {
                return null;
            }
            // Under another name until it has its owner, or the application could find a file that it cannot write.
            Path draft = Files.createTempFile(requireNonNull(database.getParent()), ".rowtail-", "-wal");
            try {
                file = new SharedFile(draft, "r");
                Files.getFileAttributeView(draft, BasicFileAttributeView.class, NOFOLLOW_LINKS)
                        .setTimes(FileTime.from(Instant.EPOCH), null, null);
                matchOwner(draft, database);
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

    /** Whether the file was made here, and SQLite has not written it. */
    public static boolean isUnused(FileStamp side) {
        return side.exists() && side.size() == 0 && side.modified().equals(Instant.EPOCH);
    }

    /** Passes on a {@code chown} or {@code chmod} of the main file to an unused side file, where this account may. */
    public static void refresh(Path database, Path side) throws IOException {
        // A write sets both of the main file's times, and a change of owner or mode only one.
        if (!FileStamp.changed(database).equals(FileStamp.of(database).modified())) {
            adopt(database, side);
        }
    }

    /** The same for a side file that may have been made for an earlier database at this path. */
    static void adopt(Path database, Path side) {
        try {
            if (isUnused(FileStamp.of(side)) && Files.isWritable(database)) {
                matchOwner(side, database);
            }
        } catch (IOException e) {
            LOG.log(Level.DEBUG, "Cannot give {0} the owner of its database: {1}", side, e);
        }
    }

    private static void matchOwner(Path side, Path database) throws IOException {
        Map<String, Object> wanted = Files.readAttributes(database, OWNERSHIP);
        Map<String, Object> found = Files.readAttributes(side, OWNERSHIP, NOFOLLOW_LINKS);
        int mode = (Integer) requireNonNull(wanted.get("mode"));
        if (!Objects.equals(found.get("mode"), mode)) {
            Files.setAttribute(side, "unix:mode", mode & PERMISSIONS, NOFOLLOW_LINKS);
        }
        // Root can use any file, and a database that is root's for the moment may be about to get its owner back.
        if (!Objects.equals(found.get("uid"), wanted.get("uid")) && !ROOT.equals(wanted.get("uid"))) {
            Files.setAttribute(side, "unix:uid", wanted.get("uid"), NOFOLLOW_LINKS);
            Files.setAttribute(side, "unix:gid", wanted.get("gid"), NOFOLLOW_LINKS);
        }
    }
}
