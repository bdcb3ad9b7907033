/** Rowtail's own copy of a database: a base copy, and a journal of the commits since. */
@NullMarked
package io.rowtail.store;

import org.jspecify.annotations.NullMarked;
