/**
 * Finds commits through rollback journals.
 *
 * <p>Internal.
 */
@NullMarked
package io.rowtail.live.rollback;

import org.jspecify.annotations.NullMarked;
