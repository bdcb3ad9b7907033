/** The command line. Internal. */
@NullMarked
package io.rowtail.cli;

import org.jspecify.annotations.NullMarked;
