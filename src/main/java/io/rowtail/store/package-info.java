/**
 * Rowtail's own copy of a database: a base copy, and a journal of the commits since.
 *
 * <p>API: {@code Position}, {@code StoreBusyException}, {@code StoreLostException}. The rest is internal.
 */
@NullMarked
package io.rowtail.store;

import org.jspecify.annotations.NullMarked;
