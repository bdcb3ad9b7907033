/** The command line. */
@NullMarked
package io.rowtail.cli;

import org.jspecify.annotations.NullMarked;
