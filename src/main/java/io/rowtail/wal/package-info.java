/** The application's live files: locks, the wal-index, frames and the pin. Never writes to the database or its log. */
@NullMarked
package io.rowtail.wal;

import org.jspecify.annotations.NullMarked;
