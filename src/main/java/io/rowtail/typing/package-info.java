/** Chooses each column's type from the settings and the rows, and keeps the choice in the contract. Internal. */
@NullMarked
package io.rowtail.typing;

import org.jspecify.annotations.NullMarked;
