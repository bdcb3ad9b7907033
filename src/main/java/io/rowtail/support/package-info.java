/** Plumbing that any package may use: threads, time, files and names. Internal. */
@NullMarked
package io.rowtail.support;

import org.jspecify.annotations.NullMarked;
