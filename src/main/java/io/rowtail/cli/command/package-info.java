/** The options that commands share, and the commands that need no package of their own. Internal. */
@NullMarked
package io.rowtail.cli.command;

import org.jspecify.annotations.NullMarked;
