/**
 * The application's live files. {@link io.rowtail.live.LiveDatabase} follows a database in any journal mode, and
 * {@link io.rowtail.live.FrozenDatabase} reads it as of one moment.
 *
 * <p>Internal.
 */
@NullMarked
package io.rowtail.live;

import org.jspecify.annotations.NullMarked;
