package io.rowtail.store;

import io.rowtail.SharedFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Reads the labels of a store that may be in use. That needs no lock, since the manifest is replaced atomically. */
public final class StoreLabels {
    private StoreLabels() {}

    /** None if the directory holds no store. */
    public static Map<String, String> read(Path directory) throws IOException {
        Path manifest = directory.resolve(Manifest.NAME);
        return Files.notExists(manifest)
                ? Map.of()
                : Manifest.read(new SharedFile(manifest, "r"), directory.toString())
                        .labels();
    }
}
