/** The command line's entry points. Internal. */
@NullMarked
package io.rowtail.cli;

import org.jspecify.annotations.NullMarked;
