/** Turns two versions of a database into the row changes between them. */
@NullMarked
package io.rowtail.diff;

import org.jspecify.annotations.NullMarked;
