/** From the store to events, on the thread that polls. Internal. */
@NullMarked
package io.rowtail.capture.decoding;

import org.jspecify.annotations.NullMarked;
