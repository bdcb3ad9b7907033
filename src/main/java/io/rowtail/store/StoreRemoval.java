package io.rowtail.store;

import io.rowtail.RowtailException;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;

/** Deletes stores, and nothing else. */
public final class StoreRemoval {
    /** The manifest and the lock go last, so that after a crash the rest is still a store. */
    private static final Comparator<Path> ORDER = Comparator.comparing((Path file) -> file.endsWith(DirectoryDisk.LOCK))
            .thenComparing(file -> file.endsWith(Manifest.NAME));

    private StoreRemoval() {}

    /** Why {@link #remove} would refuse, as far as can be told without the lock. */
    public static Optional<String> obstacle(StoreSummary store) {
        try {
            return store.inUse()
                    ? Optional.of("it is in use")
                    : ForeignFiles.firstIn(store.directory())
                            .map(file -> "it holds %s, which is not part of a store".formatted(file.getFileName()));
        } catch (IOException e) {
            return Optional.of("it cannot be listed: " + e);
        }
    }

    /**
     * Removes somebody else's store, under its lock.
     *
     * @throws RowtailException if it is in use, has been replaced, or holds anything that a store does not make
     */
    public static void remove(StoreSummary store) {
        try {
            checkRemovable(store);
            try (DirectoryDisk disk = new DirectoryDisk(store.directory())) {
                checkRemovable(store);
                delete(disk.directory());
            }
        } catch (IOException e) {
            throw new RowtailException("Cannot remove the store %s: %s.".formatted(store.directory(), e), e);
        }
    }

    private static void checkRemovable(StoreSummary store) throws IOException {
        boolean isSame = StoreDirectory.manifest(store.directory()).seed() == store.seed();
        Optional<String> obstacle = isSame ? obstacle(store) : Optional.of("it has been replaced");
        if (obstacle.isPresent()) {
            throw new RowtailException("The store %s is left alone: %s.".formatted(store.directory(), obstacle.get()));
        }
    }

    /** Deletes whatever is left of the caller's own store, however damaged. */
    public static void delete(Path directory) throws IOException {
        if (Files.exists(directory)) {
            for (Path file : StoreDirectory.list(directory).stream()
                    .filter(ForeignFiles::isOwn)
                    .sorted(ORDER)
                    .toList()) {
                Files.delete(file);
            }
            try {
                Files.delete(directory);
            } catch (DirectoryNotEmptyException kept) {
                // It holds other files, or someone has begun a new store there.
            }
        }
    }
}
