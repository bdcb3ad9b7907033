/**
 * Internal. The application's live files: their locks, the wal-index, the frames and the pin. {@link
 * io.rowtail.wal.LiveDatabase} follows a database, and {@link io.rowtail.wal.FrozenDatabase} reads it as of one moment.
 */
@NullMarked
package io.rowtail.wal;

import org.jspecify.annotations.NullMarked;
