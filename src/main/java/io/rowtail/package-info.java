/**
 * Rowtail streams row changes out of a live SQLite database. Start at {@link io.rowtail.capture.Capture}. This package
 * has what all others may use.
 *
 * <p>API: {@code RowtailException}, {@code RetriableException}, {@code StreamLostException}. The rest is internal.
 */
@NullMarked
package io.rowtail;

import org.jspecify.annotations.NullMarked;
