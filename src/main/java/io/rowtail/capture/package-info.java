/**
 * {@code Capture} follows a database, and {@code Databases} inspects and compares. The front ends read a
 * {@code ChangeStream}, which each way of capturing implements.
 *
 * <p>API: {@code Capture}, {@code CaptureOptions}, {@code Databases}, {@code DatabaseInfo}, {@code Event},
 * {@code Status}, {@code Transaction}, {@code WriteMode}. The rest is internal.
 */
@NullMarked
package io.rowtail.capture;

import org.jspecify.annotations.NullMarked;
