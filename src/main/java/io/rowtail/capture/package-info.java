/** The Java API: {@link io.rowtail.capture.Capture} follows a database, {@link io.rowtail.capture.Databases} inspects and compares. */
@NullMarked
package io.rowtail.capture;

import org.jspecify.annotations.NullMarked;
