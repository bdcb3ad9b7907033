package io.rowtail.connect.config;

import io.rowtail.RowtailException;
import java.nio.file.Path;
import java.util.Map;

/**
 * A file to follow, and what it is called in Kafka.
 *
 * @param name the value of {@code source.db}
 * @param tagged whether keys and rows carry the name too, as {@code _db}
 * @param topicPrefix what precedes the table in the name of a topic
 * @param isRemoved whether the file has been removed, and its rows are to be deleted
 */
public record NamedDatabase(
        String name, Path file, boolean tagged, String topicPrefix, Map<String, String> partition, boolean isRemoved) {
    /**
     * Java puts U+FFFD for the bytes that it cannot decode, so the side files would be looked for under other names.
     */
    public void checkName() {
        if (!hasReadableName()) {
            throw new RowtailException("Its path is not text in the worker's locale. Start the worker with "
                    + "LC_ALL=C.UTF-8, and give the file a name in UTF-8.");
        }
    }

    NamedDatabase asRemoved() {
        return new NamedDatabase(name, file, tagged, topicPrefix, partition, true);
    }

    boolean hasReadableName() {
        return file.toString().indexOf('\uFFFD') < 0;
    }
}
