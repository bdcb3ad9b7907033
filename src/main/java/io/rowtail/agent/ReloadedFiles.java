package io.rowtail.agent;

import io.rowtail.RowtailException;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What some small files say, kept up with their content. One thread refreshes it, and any may ask. */
final class ReloadedFiles<T> {
    private static final System.Logger LOG = System.getLogger(ReloadedFiles.class.getName());

    private final List<Path> files;
    private final Supplier<T> loader;
    private final String meanwhile;
    /** A pipe can be read only once. */
    private final boolean canChange;

    private List<Optional<ByteBuffer>> loaded;
    private volatile @Nullable T value;

    /**
     * Throws what the loader does.
     *
     * @param meanwhile a sentence on what happens while the files are wrong
     */
    ReloadedFiles(List<Path> files, Supplier<T> loader, String meanwhile) {
        this.files = files;
        this.loader = loader;
        this.meanwhile = meanwhile;
        canChange = files.stream().allMatch(Files::isRegularFile);
        loaded = contents();
        value = loader.get();
    }

    /** Empty while the files are missing or wrong. */
    Optional<T> value() {
        return Optional.ofNullable(value);
    }

    /** Returns the value if it is new. */
    Optional<T> refresh() {
        List<Optional<ByteBuffer>> now = contents();
        if (now.equals(loaded)) {
            return Optional.empty();
        }
        loaded = now;
        try {
            value = loader.get();
            LOG.log(Level.INFO, () -> "Reloaded " + files.get(0));
        } catch (RowtailException e) {
            value = null;
            LOG.log(Level.WARNING, () -> e.getMessage() + " " + meanwhile);
        }
        return value();
    }

    private List<Optional<ByteBuffer>> contents() {
        return canChange ? files.stream().map(ReloadedFiles::content).toList() : List.of();
    }

    private static Optional<ByteBuffer> content(Path file) {
        try {
            return Optional.of(ByteBuffer.wrap(Files.readAllBytes(file)));
        } catch (IOException theLoaderSaysWhy) {
            return Optional.empty();
        }
    }
}
