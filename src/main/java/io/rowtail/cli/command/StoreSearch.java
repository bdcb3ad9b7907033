package io.rowtail.cli.command;

import io.rowtail.RowtailException;
import io.rowtail.capture.Databases;
import io.rowtail.cli.output.StandardStreams;
import io.rowtail.cli.source.StateDirectory;
import io.rowtail.store.StoreDirectory;
import io.rowtail.store.StoreSummary;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** How {@code status} and {@code prune} find a database's stores. */
final class StoreSearch {
    /** A fleet's stores are in {@code <state.dir>/<connector>/<database>}. */
    private static final int DEPTH = 2;

    @Parameters(index = "0", paramLabel = "DB", description = "The database, even if it has been deleted.")
    Path database = Path.of("");

    @Option(
            names = "--state",
            paramLabel = "DIR",
            description = "Look here too, and not only beside the database. Can be repeated.")
    List<Path> directories = new ArrayList<>();

    /** Whether a store or a cursor was passed over because it could not be read. */
    boolean hadProblem;

    /** In the order of their paths. A shared store is there once for each of its cursors. */
    List<ListedStore> find() {
        Path file = StateDirectory.realPath(database);
        if (Files.isDirectory(file)) {
            throw new RowtailException("%s is a directory. Name the database, and give a state directory with --state."
                    .formatted(database));
        }
        Path beside = Databases.defaultStores(file);
        List<Path> roots = new ArrayList<>(directories);
        if (Files.exists(beside)) {
            roots.add(0, beside);
        }
        Map<Path, List<ListedStore>> found = new TreeMap<>();
        for (Path root : roots) {
            if (Files.notExists(root) || Files.isRegularFile(root)) {
                throw new RowtailException("There is no directory %s. Check --state.".formatted(root));
            }
            Path real = StateDirectory.realPath(root);
            for (Path directory : StoreDirectory.find(real, DEPTH).toList()) {
                try {
                    List<StoreSummary> cursors = StoreSummary.read(directory, this::passOver);
                    if (!cursors.isEmpty()
                            && StateDirectory.realPath(cursors.get(0).database())
                                    .equals(file)) {
                        Path name = directory.equals(real) ? directory.getFileName() : real.relativize(directory);
                        found.putIfAbsent(
                                directory,
                                cursors.stream()
                                        .map(cursor -> new ListedStore(name.toString(), cursor))
                                        .toList());
                    }
                } catch (RowtailException e) {
                    passOver(e);
                }
            }
        }
        if (found.isEmpty() && Files.notExists(file)) {
            throw new RowtailException("%s does not exist, and has left no store. Check the path.".formatted(database));
        }
        return found.values().stream().flatMap(List::stream).toList();
    }

    private void passOver(RowtailException problem) {
        hadProblem = true;
        StandardStreams.say(String.valueOf(problem.getMessage()));
    }
}
