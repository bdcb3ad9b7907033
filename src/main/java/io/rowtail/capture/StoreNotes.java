package io.rowtail.capture;

import io.rowtail.store.Store;
import io.rowtail.store.StoreDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Where a store keeps the {@link ChangeStream#notes} of its reader: among its labels, under a prefix. */
public final class StoreNotes {
    static final String PREFIX = "note.";

    private StoreNotes() {}

    public static Map<String, String> among(Map<String, String> labels) {
        Map<String, String> notes = new HashMap<>();
        labels.forEach((key, value) -> {
            if (key.startsWith(PREFIX)) {
                notes.put(key.substring(PREFIX.length()), value);
            }
        });
        return notes;
    }

    /** The notes of the store in a directory, or of those directly below it, by folder name. The stores may be in use. */
    public static Map<String, Map<String, String>> in(Path directory) {
        Map<String, Map<String, String>> found = new TreeMap<>();
        if (Files.isDirectory(directory)) {
            try (Stream<Path> children = Files.list(directory)) {
                for (Path store : Stream.concat(Stream.of(directory), children)
                        .filter(Files::isDirectory)
                        .toList()) {
                    found.put(String.valueOf(store.getFileName()), among(StoreDirectory.labels(store)));
                }
            } catch (IOException e) {
                throw Store.failure(directory, e);
            }
        }
        return found;
    }
}
