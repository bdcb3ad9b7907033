package io.rowtail.connect;

import java.nio.file.Path;
import java.util.Map;

/**
 * A file to follow, and what it is called in Kafka.
 *
 * @param name the value of {@code source.db}
 * @param tagged whether keys and rows carry the name too, as {@code _db}
 * @param topicPrefix what precedes the table in the name of a topic
 */
record Database(String name, Path file, boolean tagged, String topicPrefix, Map<String, String> partition) {}
