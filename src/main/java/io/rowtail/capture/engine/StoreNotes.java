package io.rowtail.capture.engine;

import java.util.HashMap;
import java.util.Map;

/** Where a store keeps the {@code ChangeStream.notes} of its reader: among its labels, under a prefix. */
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
}
