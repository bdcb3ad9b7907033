/**
 * Finds commits in a write-ahead log, and keeps SQLite from discarding them too soon.
 *
 * <p>Internal.
 */
@NullMarked
package io.rowtail.live.wal;

import org.jspecify.annotations.NullMarked;
