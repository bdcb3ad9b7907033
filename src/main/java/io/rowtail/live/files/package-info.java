/**
 * The descriptors and locks of a database and its side files, and what the file system says about them.
 *
 * <p>Internal.
 */
@NullMarked
package io.rowtail.live.files;

import org.jspecify.annotations.NullMarked;
