package io.rowtail.support;

import io.rowtail.RowtailException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;

/** Changes to the file system that survive a power cut once the call has returned. */
public final class DurableFiles {
    private DurableFiles() {}

    /** Creates a directory and its missing parents, each with the attributes. */
    public static void createDirectories(Path directory, FileAttribute<?>... attributes) throws IOException {
        if (!Files.isDirectory(directory)) {
            if (Files.exists(directory)) {
                throw new RowtailException("%s is not a directory. Give another path.".formatted(directory));
            }
            Path parent = directory.toAbsolutePath().resolveSibling("");
            createDirectories(parent, attributes);
            Files.createDirectories(directory, attributes);
            sync(parent);
        }
    }

    /** The same, for the owner alone. */
    public static void createPrivateDirectories(Path directory) throws IOException {
        createDirectories(
                directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }

    /** Puts a draft from the same directory in a file's place, so that a crash leaves one of the two whole. */
    public static void replace(Path file, Path draft) throws IOException {
        sync(draft);
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        sync(file.toAbsolutePath().resolveSibling(""));
    }

    /** Syncs a file, or a directory's entries. It works on an interrupted thread, which may have a position to save. */
    public static void sync(Path path) throws IOException {
        boolean interrupted = Thread.interrupted();
        try (FileChannel channel = FileChannel.open(path)) {
            channel.force(true);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
