/**
 * Keeps a second SQLite file equal to a stream's database. {@code LiveReplica} takes the events of a stream that was
 * opened as a mirror, and knows nothing of where they come from. Internal.
 */
@NullMarked
package io.rowtail.replica;

import org.jspecify.annotations.NullMarked;
