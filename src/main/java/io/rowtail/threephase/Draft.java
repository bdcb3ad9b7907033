package io.rowtail.threephase;

import io.rowtail.RowtailException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;

/** A hidden file that takes its real name only when it is whole and durable. */
final class Draft implements AutoCloseable {
    private static final String SUFFIX = ".rowtail-draft";

    final Path path;
    private final Path target;
    private final Path directory;
    private final String prefix;

    /** @param database whose rows the file will hold, and whose permissions it therefore gets */
    Draft(Path target, Path database) throws IOException {
        this.target = target;
        directory = target.toAbsolutePath().resolveSibling("");
        prefix = "." + target.getFileName() + ".";
        createDirectories(directory);
        deleteDrafts();
        path = Files.createTempFile(directory, prefix, SUFFIX);
        Files.setPosixFilePermissions(path, Files.getPosixFilePermissions(database));
    }

    void publish() throws IOException {
        sync(path);
        Files.move(path, target, StandardCopyOption.ATOMIC_MOVE);
        sync(directory);
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(path);
    }

    static void createDirectories(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            if (Files.exists(directory)) {
                throw new RowtailException("%s is not a directory. Give another path.".formatted(directory));
            }
            Path parent = directory.toAbsolutePath().resolveSibling("");
            createDirectories(parent);
            Files.createDirectories(directory);
            sync(parent);
        }
    }

    static void sync(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ)) {
            channel.force(true);
        }
    }

    /** Those that a killed process left, with their SQLite side files. */
    private void deleteDrafts() throws IOException {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory)) {
            for (Path file : files) {
                String name = file.getFileName().toString();
                if (name.startsWith(prefix) && name.contains(SUFFIX)) {
                    Files.deleteIfExists(file);
                }
            }
        }
    }
}
