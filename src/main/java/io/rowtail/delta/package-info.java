/** Binary deltas in Fossil's format.
 * <p>API: {@code Patch}, {@code DeltaException}. The rest is internal. */
@NullMarked
package io.rowtail.delta;

import org.jspecify.annotations.NullMarked;
