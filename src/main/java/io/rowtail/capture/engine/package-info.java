/** Joins the recording of a database to the decoding of its store. Start at {@code Subscriber}. Internal. */
@NullMarked
package io.rowtail.capture.engine;

import org.jspecify.annotations.NullMarked;
