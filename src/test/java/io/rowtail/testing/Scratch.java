package io.rowtail.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.utils.Utils;

/** A directory under target/, which goes when it is closed or the JVM ends. */
public final class Scratch implements AutoCloseable {
    public final Path directory;

    public Scratch() {
        try {
            directory = Files.createTempDirectory(Path.of(System.getProperty("basedir", "."), "target"), "scratch")
                    .toAbsolutePath();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    public Path file(String name) {
        return directory.resolve(name);
    }

    @Override
    public void close() {
        try {
            Utils.delete(directory.toFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
