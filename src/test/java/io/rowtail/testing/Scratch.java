package io.rowtail.bench;

import io.rowtail.rig.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** A directory under target/ for one run. */
final class Scratch implements AutoCloseable {
    final Path directory;

    Scratch() throws IOException {
        directory = Files.createTempDirectory(Project.ROOT.resolve("target"), "bench");
    }

    Path file(String name) {
        return directory.resolve(name);
    }

    @Override
    public void close() throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        }
    }
}
