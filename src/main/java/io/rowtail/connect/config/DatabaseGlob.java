package io.rowtail.connect.config;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNullElse;

import io.rowtail.RowtailException;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the databases of a fleet. It never opens one: closing it again would drop the locks of its capture.
 *
 * @param root the fixed directory: what precedes the first path element with a wildcard
 * @param depth how many path elements a match can have below it
 */
public record DatabaseGlob(Path root, PathMatcher matcher, int depth) {
    private static final Logger LOG = LoggerFactory.getLogger(DatabaseGlob.class);
    private static final Pattern WILDCARD = Pattern.compile("[*?\\[{\\\\]");
    /** SQLite's side files and Rowtail's stores. */
    private static final Pattern NO_DATABASE = Pattern.compile(".*-(wal|shm|journal|mj\\p{XDigit}{9})|\\..*-rowtail");

    static DatabaseGlob parse(String glob) {
        if (glob.endsWith("/") || !WILDCARD.matcher(glob).find()) {
            throw new RowtailException(
                    "Give a pattern for the files, such as /data/tenants/*.db, or use database.path.");
        }
        int split = WILDCARD.split(glob, 2)[0].lastIndexOf('/') + 1;
        String rest = glob.substring(split);
        int depth = rest.contains("**") ? Integer.MAX_VALUE : rest.split("/", -1).length;
        // In a shell, **/ also matches no directory at all.
        PathMatcher matcher = FileSystems.getDefault().getPathMatcher("glob:" + rest.replace("**/", "{**/,}"));
        return new DatabaseGlob(Path.of(glob.substring(0, split)).toAbsolutePath(), matcher, depth);
    }

    /** The matching files in the order of their names, each under one name however many paths lead to it. */
    public List<NamedDatabase> scan(ConnectorConfig config) {
        Map<Object, NamedDatabase> byFile = new HashMap<>();
        try {
            walk(root, new ArrayList<>(List.of(root.toRealPath())), config, byFile);
        } catch (IOException | DirectoryIteratorException e) {
            throw new RowtailException(
                    ("The directory %s of database.glob is absent or unreadable on this worker. A task must run on the "
                                    + "host that holds its databases: mount the directory on every worker of this "
                                    + "Connect group, or give each host a group of its own.")
                            .formatted(root),
                    e);
        }
        return byFile.values().stream()
                .sorted(Comparator.comparing(NamedDatabase::name))
                .toList();
    }

    // Not Files.walk, which reads the attributes of the side files too and so costs four times as much.
    private void walk(
            Path directory, List<Path> realAncestors, ConnectorConfig config, Map<Object, NamedDatabase> byFile)
            throws IOException {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory)) {
            for (Path entry : entries) {
                if (!NO_DATABASE.matcher(entry.getFileName().toString()).matches()) {
                    try {
                        visit(entry, realAncestors, config, byFile);
                    } catch (IOException | DirectoryIteratorException e) {
                        LOG.debug("Passing over {}, which is gone or unreadable", entry, e);
                    }
                }
            }
        }
    }

    private void visit(Path entry, List<Path> realAncestors, ConnectorConfig config, Map<Object, NamedDatabase> byFile)
            throws IOException {
        BasicFileAttributes attributes = Files.readAttributes(entry, BasicFileAttributes.class);
        Path below = entry.subpath(root.getNameCount(), entry.getNameCount());
        if (attributes.isRegularFile() && matcher.matches(below)) {
            NamedDatabase database = config.database(below.toString(), entry);
            byFile.merge(requireNonNullElse(attributes.fileKey(), entry), database, (a, b) -> preferred(a, b, config));
        } else if (attributes.isDirectory() && realAncestors.size() < depth) {
            Path real = entry.toRealPath();
            boolean holdsStores =
                    config.stateDirectory().filter(state -> isSame(state, real)).isPresent();
            if (!holdsStores && !realAncestors.contains(real)) {
                List<Path> ancestors = new ArrayList<>(realAncestors);
                ancestors.add(real);
                walk(entry, ancestors, config, byFile);
            }
        }
    }

    /** Every task must choose alike, and a new link must not rename a database that is being followed. */
    private NamedDatabase preferred(NamedDatabase a, NamedDatabase b, ConnectorConfig config) {
        Comparator<NamedDatabase> order = Comparator.<NamedDatabase, Boolean>comparing(it -> !hasStore(it, config))
                .thenComparing(it -> isLinked(it.file()))
                .thenComparing(it -> !new File(it.file() + "-wal").exists())
                .thenComparing(it -> linkTime(it.file()))
                .thenComparing(NamedDatabase::name);
        return order.compare(a, b) <= 0 ? a : b;
    }

    private static boolean hasStore(NamedDatabase database, ConnectorConfig config) {
        try {
            return database.hasReadableName() && Files.exists(config.store(database));
        } catch (RowtailException unreadable) {
            return false;
        }
    }

    private boolean isLinked(Path path) {
        return path.getNameCount() > root.getNameCount()
                && (Files.isSymbolicLink(path) || isLinked(requireNonNullElse(path.getParent(), root)));
    }

    private static boolean isSame(Path first, Path second) {
        try {
            return Files.isSameFile(first, second);
        } catch (IOException absent) {
            return false;
        }
    }

    private static FileTime linkTime(Path path) {
        try {
            return Files.getLastModifiedTime(path, NOFOLLOW_LINKS);
        } catch (IOException gone) {
            return FileTime.fromMillis(Long.MAX_VALUE);
        }
    }
}
