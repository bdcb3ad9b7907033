/** What the commands print: changes, progress and messages. Internal. */
@NullMarked
package io.rowtail.cli.output;

import org.jspecify.annotations.NullMarked;
