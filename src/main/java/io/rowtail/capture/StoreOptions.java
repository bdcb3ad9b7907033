package io.rowtail.capture;

import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where and within which limits a {@link WalRecording} records. {@link CaptureOptions} says what each value means.
 *
 * @param directory null for a temporary store
 */
public record StoreOptions(
        @Nullable Path directory,
        long journalLimitBytes,
        long diskReserveBytes,
        boolean keepOpen,
        Consumer<String> warnings) {
    boolean recordsLike(StoreOptions other) {
        return equals(other.withWarnings(warnings));
    }

    StoreOptions in(Path otherDirectory) {
        return new StoreOptions(otherDirectory, journalLimitBytes, diskReserveBytes, keepOpen, warnings);
    }

    StoreOptions withWarnings(Consumer<String> listener) {
        return new StoreOptions(directory, journalLimitBytes, diskReserveBytes, keepOpen, listener);
    }
}
