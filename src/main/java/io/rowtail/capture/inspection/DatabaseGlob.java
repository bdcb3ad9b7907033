package io.rowtail.capture.inspection;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNullElse;

import io.rowtail.RowtailException;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * Finds the databases of a fleet. It never opens one: closing it again would drop the locks of its capture.
 *
 * @param root the fixed directory: what precedes the first path element with a wildcard
 * @param depth how many path elements a match can have below it
 * @param follows whether to follow a symbolic link
 */
public record DatabaseGlob(Path root, PathMatcher matcher, int depth, Predicate<Path> follows) {
    /** A directory with a file of this name is not descended into, or its replicas would be replicated again. */
    public static final String REPLICAS_MARK = ".rowtail-replicas";

    private static final System.Logger LOG = System.getLogger(DatabaseGlob.class.getName());
    private static final Pattern WILDCARD = Pattern.compile("[*?\\[{\\\\]");
    /** SQLite's side files and Rowtail's stores and contracts. */
    private static final Pattern NO_DATABASE =
            Pattern.compile(".*-(wal|shm|journal|mj\\p{XDigit}{9})|\\..*-rowtail|\\.rowtail-contracts");

    /** A name that the locale cannot spell has no store. */
    private static final Pattern STORES = Pattern.compile("^\\.([^\\uFFFD]+)-rowtail$");

    /** A file, and its path below the fixed directory. */
    public record Match(String path, Path file) {}

    /** @param stateDirectory is not searched */
    private record Search(
            Optional<Path> stateDirectory,
            Predicate<Match> hasStore,
            Map<Object, Match> byFile,
            List<Path> sideEntries) {}

    public static DatabaseGlob parse(String glob) {
        if (glob.endsWith("/") || !WILDCARD.matcher(glob).find()) {
            throw new RowtailException(
                    "Give a pattern for the files, such as /data/tenants/*.db, or name one database by its path.");
        }
        int split = WILDCARD.split(glob, 2)[0].lastIndexOf('/') + 1;
        String rest = glob.substring(split);
        int depth = rest.contains("**") ? Integer.MAX_VALUE : rest.split("/", -1).length;
        return new DatabaseGlob(Path.of(glob.substring(0, split)).toAbsolutePath(), matcher(rest), depth, link -> true);
    }

    private static PathMatcher matcher(String pattern) {
        // In a shell, **/ also matches no directory at all.
        try {
            return FileSystems.getDefault().getPathMatcher("glob:" + pattern.replace("**/", "{**/,}"));
        } catch (PatternSyntaxException e) {
            throw new RowtailException("%s is not a pattern for files: %s.".formatted(pattern, e.getDescription()), e);
        }
    }

    /** The folder beside a database that has its default stores. */
    public static Path storesOf(Path file) {
        return file.resolveSibling("." + file.getFileName() + "-rowtail");
    }

    /** Tests the names of databases, which are their paths below a fixed directory. */
    public static Predicate<String> names(String pattern) {
        PathMatcher matcher = matcher(pattern);
        return name -> {
            try {
                return matcher.matches(Path.of(name));
            } catch (InvalidPathException noFile) {
                return false;
            }
        };
    }

    /** The same, but it follows no link out of the fixed directory, and warns of each once. */
    public DatabaseGlob confined() {
        Set<Path> reported = ConcurrentHashMap.newKeySet();
        return new DatabaseGlob(root, matcher, depth, link -> {
            boolean leaves = leadsOut(link);
            if (leaves && reported.add(link)) {
                LOG.log(
                        System.Logger.Level.WARNING,
                        () -> "Passing over %s, a link that leads out of %s.".formatted(link, root));
            }
            return !leaves;
        });
    }

    /** Whether a path below the fixed directory names a file elsewhere, as links stand now. */
    public boolean leadsOut(Path path) {
        try {
            return !path.toRealPath().startsWith(root.toRealPath());
        } catch (IOException namesNothing) {
            return false;
        }
    }

    /** The matching files in the order of their names, each under one name however many paths lead to it. */
    public List<Match> scan(Optional<Path> stateDirectory, Predicate<Match> hasStore) {
        return search(stateDirectory, hasStore).byFile.values().stream()
                .sorted(Comparator.comparing(Match::path))
                .toList();
    }

    /** The matching names whose files have been removed, by a consumer's {@link PresenceMark}s. */
    public List<Match> removed(Optional<Path> stateDirectory, String consumer) {
        return search(stateDirectory, match -> false).sideEntries.stream()
                .flatMap(entry -> STORES.matcher(entry.getFileName().toString())
                        .results()
                        .map(name -> entry.resolveSibling(name.group(1))))
                .filter(file -> matcher.matches(below(file)) && new PresenceMark(file, consumer).showsRemoval())
                .map(file -> new Match(below(file).toString(), file))
                .toList();
    }

    private Search search(Optional<Path> stateDirectory, Predicate<Match> hasStore) {
        Search search = new Search(stateDirectory, hasStore, new HashMap<>(), new ArrayList<>());
        try {
            walk(root, new ArrayList<>(List.of(root.toRealPath())), search);
        } catch (IOException | DirectoryIteratorException e) {
            throw new RowtailException("Cannot list %s: %s. Check the pattern of --glob.".formatted(root, e), e);
        }
        return search;
    }

    private Path below(Path entry) {
        return entry.subpath(root.getNameCount(), entry.getNameCount());
    }

    // Not Files.walk, which reads the attributes of the side files too and so costs four times as much.
    private void walk(Path directory, List<Path> realAncestors, Search search) throws IOException {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory)) {
            for (Path entry : entries) {
                if (NO_DATABASE.matcher(entry.getFileName().toString()).matches()) {
                    search.sideEntries.add(entry);
                } else {
                    try {
                        visit(entry, realAncestors, search);
                    } catch (IOException | DirectoryIteratorException e) {
                        LOG.log(
                                System.Logger.Level.DEBUG,
                                () -> "Passing over " + entry + ", which is gone or unreadable",
                                e);
                    }
                }
            }
        }
    }

    private void visit(Path entry, List<Path> realAncestors, Search search) throws IOException {
        BasicFileAttributes attributes = Files.readAttributes(entry, BasicFileAttributes.class, NOFOLLOW_LINKS);
        boolean isLink = attributes.isSymbolicLink();
        if (isLink) {
            attributes = Files.readAttributes(entry, BasicFileAttributes.class);
        }
        Path below = below(entry);
        if (attributes.isRegularFile() && matcher.matches(below) && (!isLink || follows.test(entry))) {
            Match match = new Match(below.toString(), entry);
            search.byFile.merge(
                    requireNonNullElse(attributes.fileKey(), entry), match, (a, b) -> preferred(a, b, search));
        } else if (attributes.isDirectory() && realAncestors.size() < depth && (!isLink || follows.test(entry))) {
            Path real = entry.toRealPath();
            boolean isStateDirectory =
                    search.stateDirectory.filter(state -> isSame(state, real)).isPresent();
            if (!isStateDirectory && !Files.exists(real.resolve(REPLICAS_MARK)) && !realAncestors.contains(real)) {
                List<Path> ancestors = new ArrayList<>(realAncestors);
                ancestors.add(real);
                walk(entry, ancestors, search);
            }
        }
    }

    /** Every task must choose alike, and a new link must not rename a database that is being followed. */
    private Match preferred(Match a, Match b, Search search) {
        Comparator<Match> order = Comparator.<Match, Boolean>comparing(search.hasStore.negate()::test)
                .thenComparing(it -> isLinked(it.file()))
                .thenComparing(it -> !new File(it.file() + "-wal").exists())
                .thenComparing(it -> linkTime(it.file()))
                .thenComparing(Match::path);
        return order.compare(a, b) <= 0 ? a : b;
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
