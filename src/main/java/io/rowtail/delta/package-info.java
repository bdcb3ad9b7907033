/** Binary deltas in Fossil's format. */
@NullMarked
package io.rowtail.delta;

import org.jspecify.annotations.NullMarked;
