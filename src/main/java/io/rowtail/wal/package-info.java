/** The application's live files: locks, the wal-index, frames and the pin. Opens nothing for writing. */
@NullMarked
package io.rowtail.wal;

import org.jspecify.annotations.NullMarked;
