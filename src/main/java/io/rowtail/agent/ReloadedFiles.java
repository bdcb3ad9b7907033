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

    /** Null if they changed while they were being loaded. */
    private @Nullable List<Optional<ByteBuffer>> loaded;

    private volatile T value;
    private volatile boolean isWrong;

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
        List<Optional<ByteBuffer>> now = contents();
        value = loader.get();
        loaded = ifUnchanged(now);
    }

    /** What the files said when they were last right. */
    T value() {
        return value;
    }

    /** Whether the files are now missing or wrong. */
    boolean isWrong() {
        return isWrong;
    }

    /** Returns whether the value is new. */
    boolean refresh() {
        List<Optional<ByteBuffer>> now = contents();
        if (now.equals(loaded)) {
            return false;
        }
        try {
            value = loader.get();
            isWrong = false;
            LOG.log(Level.INFO, () -> "Reloaded " + files.get(0));
        } catch (RowtailException e) {
            isWrong = true;
            LOG.log(Level.WARNING, () -> e.getMessage() + " " + meanwhile);
        }
        loaded = ifUnchanged(now);
        return !isWrong;
    }

    private @Nullable List<Optional<ByteBuffer>> ifUnchanged(List<Optional<ByteBuffer>> before) {
        return before.equals(contents()) ? before : null;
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
