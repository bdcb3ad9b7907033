/**
 * The Kafka Connect source connector. A task runs a {@code Fleet} of {@code Follower}s, one for each database. Each
 * reads events from an {@code EventSource}, and has a {@code RecordBuilder} turn them into records.
 */
@NullMarked
package io.rowtail.connect;

import org.jspecify.annotations.NullMarked;
