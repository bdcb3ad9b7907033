package io.rowtail.capture.stream;

import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where and within which limits a {@code Recording} records. {@code CaptureOptions} says what each value means.
 *
 * @param directory null for a temporary store
 * @param isRemoved whether the database is gone, so that there is only the store to read
 */
public record StoreOptions(
        @Nullable Path directory,
        long journalLimitBytes,
        long diskReserveBytes,
        boolean keepOpen,
        Consumer<String> warnings,
        boolean isRemoved) {
    public static final long DEFAULT_JOURNAL_LIMIT_BYTES = 10L << 30;
    public static final long DEFAULT_DISK_RESERVE_BYTES = 256L << 20;
    public static final StoreOptions TEMPORARY =
            new StoreOptions(null, DEFAULT_JOURNAL_LIMIT_BYTES, DEFAULT_DISK_RESERVE_BYTES, false, warning -> {});

    public StoreOptions(
            @Nullable Path directory,
            long journalLimitBytes,
            long diskReserveBytes,
            boolean keepOpen,
            Consumer<String> warnings) {
        this(directory, journalLimitBytes, diskReserveBytes, keepOpen, warnings, false);
    }

    public boolean recordsLike(StoreOptions other) {
        return equals(other.withWarnings(warnings));
    }

    public StoreOptions in(Path otherDirectory) {
        return new StoreOptions(otherDirectory, journalLimitBytes, diskReserveBytes, keepOpen, warnings, isRemoved);
    }

    public StoreOptions withWarnings(Consumer<String> listener) {
        return new StoreOptions(directory, journalLimitBytes, diskReserveBytes, keepOpen, listener, isRemoved);
    }
}
