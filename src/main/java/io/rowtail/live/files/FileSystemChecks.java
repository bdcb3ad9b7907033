package io.rowtail.live.files;

import io.rowtail.RowtailException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the operating system says about a database file and this process. Opens none of the database's files. */
public final class FileSystemChecks {
    private static final Pattern NETWORK = Pattern.compile("nfs.*|cifs|smb.*|afs|afpfs|webdav|9p|virtiofs|vboxsf|ceph"
            + "|lustre|fakeowner|fuse\\.(sshfs|glusterfs|ceph.*|grpcfuse|s3fs|gcsfuse|rclone|juicefs)");
    private static final Pattern ESCAPED = Pattern.compile("[ \t\n\\\\]");
    private static final Path MOUNTS = Path.of("/proc/self/mountinfo");
    private static final Path MAPPINGS = Path.of("/proc/self/maps");

    private FileSystemChecks() {}

    /** The real path, beside which SQLite keeps its side files, of a regular file that this account can read. */
    public static Path locate(Path database) {
        try {
            Path real = database.toRealPath();
            if (!Files.isRegularFile(real)) {
                throw new RowtailException("%s is %s; name the database file itself."
                        .formatted(database, Files.isDirectory(real) ? "a directory" : "not a regular file"));
            }
            checkReadable(real);
            return real;
        } catch (NoSuchFileException e) {
            throw new RowtailException(
                    database + " does not exist; check the path (Rowtail never creates a database).", e);
        } catch (AccessDeniedException e) {
            throw noPermission(database);
        } catch (IOException e) {
            throw failure(database, e);
        }
    }

    static void checkReadable(Path file) {
        if (!Files.isReadable(file) && Files.exists(file)) {
            throw noPermission(file);
        }
    }

    private static RowtailException noPermission(Path file) {
        return new RowtailException("This account has no permission to read " + file
                + "; give it read access to the file and its directories, or run as the file's owner.");
    }

    public static RowtailException failure(Path database, IOException cause) {
        return new RowtailException("Cannot read %s: %s.".formatted(database, cause), cause);
    }

    public static void checkSystem(String name) {
        if (name.startsWith("Windows")) {
            throw new RowtailException("Rowtail cannot read a database on Windows, where an open side file would keep"
                    + " SQLite from removing it; run it and the application on Linux, as under WSL 2.");
        }
    }

    /** Checks that this process sees the side files and locks that the application sees. */
    public static void checkLocal(Path database) {
        checkNotMountedAlone(database);
        String type;
        try {
            type = Files.getFileStore(database).type();
        } catch (IOException unknown) {
            return; // As in a chroot, whose mounts are not listed.
        }
        checkFileSystem(database, type);
    }

    public static void checkNotMountedAlone(Path database) {
        try {
            if (Files.isReadable(MOUNTS)) {
                checkNotMountedAlone(database, Files.readAllLines(MOUNTS, StandardCharsets.ISO_8859_1));
            }
        } catch (IOException e) {
            throw failure(MOUNTS, e);
        }
    }

    /** @param mounts lines whose fifth field is a mount point, in which blanks and backslashes are written in octal */
    static void checkNotMountedAlone(Path database, List<String> mounts) {
        String point = ESCAPED.matcher(asListed(database))
                .replaceAll(character ->
                        "\\\\%03o".formatted((int) character.group().charAt(0)));
        if (mounts.stream().map(line -> line.split(" ", -1)[4]).anyMatch(point::equals)) {
            throw new RowtailException(
                    database + " is mounted on its own, so the -wal, -shm and -journal files that the"
                            + " application keeps beside it are out of sight; mount the directory that holds it instead (in"
                            + " Kubernetes, without a subPath to the file).");
        }
    }

    private static String asListed(Path path) {
        return new String(path.toString().getBytes(StandardCharsets.UTF_8), StandardCharsets.ISO_8859_1);
    }

    static void checkFileSystem(Path database, String type) {
        if (NETWORK.matcher(type).matches()) {
            throw new RowtailException(
                    ("%s is on a network file system (%s), where WAL's shared memory and locks do not"
                                    + " work; keep it on a local disk, and run Rowtail on the application's host.")
                            .formatted(database, type));
        }
    }

    /**
     * POSIX locks cannot tell two parts of one process apart, and closing Rowtail's descriptors would drop the other
     * connection's locks. A connection in WAL mode shows as a writable mapping, where Linux lists those.
     */
    static void checkNotOpenInThisProcess(Path database, Path shm) throws IOException {
        if (!Files.exists(shm) || !Files.isReadable(MAPPINGS)) {
            return;
        }
        String name = " " + asListed(shm);
        try (Stream<String> mappings = Files.lines(MAPPINGS, StandardCharsets.ISO_8859_1)) {
            if (mappings.anyMatch(line -> line.endsWith(name) && line.contains(" rw-s "))) {
                throw new RowtailException(database + " is open through SQLite in this same process, whose file locks"
                        + " Rowtail would disturb; run Rowtail in a process of its own.");
            }
        }
    }
}
