/**
 * The Kafka Connect source connector: the classes that users name.
 *
 * <p>API: {@code SqliteSourceConnector}, {@code SqliteSourceTask}, {@code DeltaExpander}, {@code ExpandDeltas},
 * {@code StreamingJsonConverter}.
 */
@NullMarked
package io.rowtail.connect;

import org.jspecify.annotations.NullMarked;
