/** Where a command gets its changes from: a file on this host, or an agent. Internal. */
@NullMarked
package io.rowtail.cli.source;

import org.jspecify.annotations.NullMarked;
