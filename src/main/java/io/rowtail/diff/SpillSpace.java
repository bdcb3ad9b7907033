package io.rowtail.diff;

import io.rowtail.RowtailException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Where sorts go once they outgrow their budget.
 *
 * @param reserveBytes the free space to leave on that disk
 */
public record SpillSpace(Path directory, long reserveBytes, SortBudget budget) {
    /** A file that only its owner could open and that has no name left, so that no crash leaves keys behind. */
    public RandomAccessFile create() throws IOException {
        Path path = Files.createTempFile(directory, "rowtail-sort", null);
        try {
            return new RandomAccessFile(path.toFile(), "rw");
        } finally {
            Files.delete(path);
        }
    }

    public void checkRoom(long bytes) throws IOException {
        if (directory.toFile().getUsableSpace() - bytes < reserveBytes) {
            throw new IOException("only the reserve of %d MiB is left".formatted(reserveBytes >> 20));
        }
    }

    RowtailException failure(IOException cause) {
        return new RowtailException(
                "Cannot sort a large transaction in %s: %s. Free some space there and start again; nothing is lost."
                        .formatted(directory, cause.getMessage()),
                cause);
    }
}
