package io.rowtail.connect.config;

import io.rowtail.RowtailException;
import io.rowtail.selection.TriedSettings;
import io.rowtail.support.DurableFiles;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * Small files through which a connector, its validation and its tasks tell each other about one database, as Connect may
 * run each on another worker. They lie beside the store, or where it would be, as {@code .<its name>.<kind>}.
 */
public record DatabaseMarks(Path store) {

    /** Empty if the database is out of this worker's reach. */
    public static Optional<DatabaseMarks> of(ConnectorConfig config, NamedDatabase database) {
        try {
            return Files.exists(database.file())
                    ? Optional.of(new DatabaseMarks(config.local().store(database)))
                    : Optional.empty();
        } catch (RowtailException unreadable) {
            return Optional.empty();
        }
    }

    /** Is there while a worker keeps the database for a task that has stopped. Workers of 0.2.0 know it by this name. */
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
        TriedSettings tried = TriedSettings.of(config.namingSettings());
        if (!tried.equals(used())) {
            write("used", tried.digests());
        }
    }

    /** The settings of the latest task. */
    TriedSettings used() {
        return TriedSettings.read(path("used"));
    }

    private void write(String kind, Collection<String> lines) throws IOException {
        DurableFiles.createPrivateDirectories(directory());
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
