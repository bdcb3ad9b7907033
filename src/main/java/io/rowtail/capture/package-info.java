/**
 * {@code Capture} follows a database, and {@code Databases} inspects and compares. The packages below do the work.
 *
 * <p>API: {@code Capture}, {@code CaptureOptions}, {@code Databases}, {@code DatabaseInfo}, {@code Event},
 * {@code Status}, {@code Transaction}, {@code WriteMode}.
 */
@NullMarked
package io.rowtail.capture;

import org.jspecify.annotations.NullMarked;
