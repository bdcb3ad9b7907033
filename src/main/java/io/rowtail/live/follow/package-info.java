/**
 * The thread that copies commits, and what the followers of both kinds of journal share.
 *
 * <p>Internal.
 */
@NullMarked
package io.rowtail.live.follow;

import org.jspecify.annotations.NullMarked;
