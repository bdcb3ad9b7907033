package io.rowtail.replica;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.rowtail.RowtailException;
import io.rowtail.capture.Databases;
import io.rowtail.support.DurableFiles;
import io.rowtail.support.Names;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Where a replica is, or can be made. A new one is built as a draft beside that place, and moved there when it is whole.
 *
 * @param file a real path
 * @param permissions those of a new replica, before the umask
 */
public record ReplicaPath(Path file, Set<PosixFilePermission> permissions) {
    private static final List<String> SIDE_FILES = List.of("-wal", "-shm", "-journal");

    /**
     * Checks that the path is free or holds a replica. SQLite does not open the file before that is known.
     *
     * @param source the database, if it is on this host
     */
    public static ReplicaPath check(Path given, @Nullable Path source) {
        try {
            Path absolute = given.toAbsolutePath();
            boolean exists = Files.exists(absolute, NOFOLLOW_LINKS);
            if (!exists && !Files.isDirectory(absolute.resolveSibling(""))) {
                throw new RowtailException("The directory of %s does not exist. Create it first.".formatted(given));
            }
            Path file = exists
                    ? Databases.locate(given)
                    : absolute.resolveSibling("").toRealPath().resolve(absolute.getFileName());
            Set<PosixFilePermission> permissions = PosixFilePermissions.fromString("rw-------");
            if (source != null) {
                refuseSource(file, source);
                permissions.addAll(Files.getPosixFilePermissions(source));
            }
            ReplicaPath path = new ReplicaPath(file, permissions);
            if (!exists) {
                path.refuseSideFiles();
            } else if (!isReplica(file)) {
                throw new RowtailException(
                        "%s is not a replica that rowtail replicate made, so it is left alone. Name a file that does not exist yet."
                                .formatted(given));
            }
            return path;
        } catch (IOException e) {
            throw new RowtailException("Cannot use %s as a replica: %s.".formatted(given, e), e);
        }
    }

    private static void refuseSource(Path file, Path source) throws IOException {
        if ((Files.exists(file) && Files.isSameFile(file, source))
                || sideFiles(source).contains(file)
                || sideFiles(file).contains(source)) {
            throw new RowtailException(
                    "%s is the source %s itself, or would share a file with it. Name another path for the replica."
                            .formatted(file, source));
        }
    }

    private static boolean isReplica(Path file) {
        try {
            return Databases.inspect(file).tables().stream()
                    .anyMatch(table -> table.name().equals(ReplicaState.TABLE));
        } catch (RowtailException e) {
            throw new RowtailException(
                    "%s is left alone, as it cannot be read as a replica. %s".formatted(file, e.getMessage()), e);
        }
    }

    /** SQLite would take them for the new file's. */
    private void refuseSideFiles() {
        List<String> found = sideFiles(file).stream()
                .filter(side -> Files.exists(side, NOFOLLOW_LINKS))
                .map(side -> side.getFileName().toString())
                .toList();
        if (!found.isEmpty()) {
            throw new RowtailException(
                    ("%s is gone, but not %s. If they are left from a replica that you deleted, close"
                                    + " its readers and delete them too. Otherwise name another path.")
                            .formatted(file, String.join(" and ", found)));
        }
    }

    private static List<Path> sideFiles(Path database) {
        return SIDE_FILES.stream()
                .map(suffix -> database.resolveSibling(database.getFileName() + suffix))
                .toList();
    }

    /** The identity of the file that is there now; null if there is none. */
    @Nullable
    Object fileKey() {
        try {
            return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
        } catch (IOException gone) {
            return null;
        }
    }

    /**
     * A name for the store of a new replica: the same for the same path, so that starting again reuses the store.
     *
     * @param host tells this host's replicas from those of others, where they share an agent
     * @param isTaken whether a name is another's, such as that of a replica which was made here and then moved
     */
    public String subscription(String host, Predicate<String> isTaken) {
        String first = "replica-" + tag(host + file);
        String name = first;
        for (int n = 2; isTaken.test(name); n++) {
            name = first + "-" + n;
        }
        return name;
    }

    /**
     * Makes an empty draft, in place of any that a killed process left.
     *
     * @param store where the stream comes from. Only one process has a store at a time, so only one has this draft.
     */
    Path newDraft(String store) throws IOException {
        Path draft = file.resolveSibling(".rowtail-draft-" + tag(file + store));
        Files.deleteIfExists(draft);
        for (Path side : sideFiles(draft)) {
            Files.deleteIfExists(side);
        }
        return Files.createFile(draft, PosixFilePermissions.asFileAttribute(permissions));
    }

    /** Fails if a file has appeared in the replica's place. */
    void publish(Path draft) throws IOException {
        DurableFiles.sync(draft);
        refuseSideFiles();
        Files.move(draft, file);
        DurableFiles.sync(file.resolveSibling(""));
    }

    private static String tag(String text) {
        return Names.digest(text).replace("-", "").substring(0, 12);
    }
}
