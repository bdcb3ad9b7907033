package io.rowtail.cli.replicate;

import io.rowtail.RowtailException;
import io.rowtail.capture.inspection.DatabaseGlob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The directory of {@code replicate --glob}, in which each replica has its database's name. */
public final class ReplicaDirectory {
    private final Path directory;

    /** Makes and marks it. One with other files is refused, as the mark would take those out of every glob. */
    public ReplicaDirectory(Path directory) {
        this.directory = directory;
        Path mark = directory.resolve(DatabaseGlob.REPLICAS_MARK);
        try {
            if (!Files.exists(mark)) {
                try (Stream<Path> entries = Files.list(Files.createDirectories(directory))) {
                    if (entries.anyMatch(entry -> !entry.endsWith("lost+found"))) {
                        throw new RowtailException(
                                "%s has files that replicate --glob did not make. Name a new or empty directory."
                                        .formatted(directory));
                    }
                }
                Files.writeString(mark, "This directory holds replicas, so Rowtail's globs do not descend into it.\n");
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** The path of a database's replica, with the directories above it made. The name may come from another host. */
    public Path place(String database) {
        Path name = Path.of(database).normalize();
        if (name.isAbsolute() || name.startsWith("..")) {
            throw new RowtailException("Its name leads out of %s. Check the agent's URL.".formatted(directory));
        }
        Path replica = directory.resolve(name);
        try {
            Files.createDirectories(replica.toAbsolutePath().resolveSibling(""));
        } catch (IOException e) {
            throw failure(e);
        }
        return replica;
    }

    private RowtailException failure(IOException cause) {
        return new RowtailException("Cannot keep replicas in %s: %s.".formatted(directory, cause), cause);
    }
}
