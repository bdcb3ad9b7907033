/** {@code rowtail replicate}. Internal. */
@NullMarked
package io.rowtail.cli.replicate;

import org.jspecify.annotations.NullMarked;
