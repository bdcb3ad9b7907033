/**
 * Rowtail streams row changes out of a live SQLite database. Start at {@link io.rowtail.capture.Capture}.
 *
 * <p>API: {@code RowtailException}, {@code RetriableException}, {@code StreamLostException}.
 */
@NullMarked
package io.rowtail;

import org.jspecify.annotations.NullMarked;
