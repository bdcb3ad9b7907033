package io.rowtail.connect.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import io.rowtail.RowtailException;
import io.rowtail.selection.Selection;
import io.rowtail.support.DurableFiles;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * Small files through which a connector, its validation and its tasks tell each other about one database, as Connect may
 * run each on another worker. They lie beside the store, or where it would be, as {@code .<its name>.<kind>}.
 */
public record DatabaseMarks(Path store) {
    private static final Set<String> NAME_LISTS =
            Set.of(Selection.KEY_COLUMNS, Settings.DELTA_COLUMNS, Settings.SNAPSHOT_REQUEST_TABLES);

    /** Empty if the database is out of this worker's reach. */
    public static Optional<DatabaseMarks> of(ConnectorConfig config, NamedDatabase database) {
        try {
            return Files.exists(database.file())
                    ? Optional.of(new DatabaseMarks(config.store(database)))
                    : Optional.empty();
        } catch (RowtailException unreadable) {
            return Optional.empty();
        }
    }

    /** Is there while a worker keeps the database for a task that has stopped. */
    public File kept() {
        return path("held").toFile();
    }

    public void keep() throws IOException {
        write("held", List.of());
    }

    /** Asks the next task to start afresh, if it finds no offset. */
    public void requestReset() throws IOException {
        write("anew", List.of());
        DurableFiles.sync(directory());
    }

    public boolean isResetRequested() {
        return Files.exists(path("anew"));
    }

    /** Durably, or a later loss of the offset could be taken for this reset. */
    public void clearReset() throws IOException {
        if (isResetRequested()) {
            Files.delete(path("anew"));
            DurableFiles.sync(directory());
        }
    }

    /** For a store that has been deleted. */
    public void clear() throws IOException {
        for (String kind : List.of("held", "anew", "used")) {
            Files.deleteIfExists(path(kind));
        }
    }

    /** Notes that a task has followed the database with the table and column names of these settings. */
    public void noteUsed(ConnectorConfig config) throws IOException {
        Set<String> digests = Set.copyOf(digests(config).values());
        if (!digests.equals(used())) {
            write("used", List.copyOf(digests));
        }
    }

    /** The settings that name tables or columns, unless the latest task had them with the same value. */
    Set<String> untried(ConnectorConfig config) {
        Map<String, String> settings = digests(config);
        settings.values().removeAll(used());
        return settings.keySet();
    }

    private Set<String> used() {
        try {
            return new HashSet<>(Files.readAllLines(path("used")));
        } catch (IOException none) {
            return Set.of();
        }
    }

    /** By name. Only digests are stored, as a mask's name has its salt. */
    static Map<String, String> digests(ConnectorConfig config) {
        return config.given().entrySet().stream()
                .filter(setting -> setting.getKey().matches("(?is)(table|column|row)\\..*")
                        || NAME_LISTS.contains(setting.getKey()))
                .collect(toMap(
                        Map.Entry::getKey,
                        setting -> UUID.nameUUIDFromBytes(setting.toString().getBytes(UTF_8))
                                .toString()));
    }

    private void write(String kind, List<String> lines) throws IOException {
        DurableFiles.createDirectories(
                directory(), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        Files.write(path(kind), lines);
    }

    private Path directory() {
        return store.resolveSibling("");
    }

    /** No store's name starts with a dot, and the longest leaves room for a kind of four letters. */
    private Path path(String kind) {
        return store.resolveSibling("." + store.getFileName() + "." + kind);
    }
}
