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
        return equals(new StoreOptions(
                other.directory, other.journalLimitBytes, other.diskReserveBytes, other.keepOpen, warnings));
    }
}
