/** From the live files to the store, in the background. Internal. */
@NullMarked
package io.rowtail.capture.recording;

import org.jspecify.annotations.NullMarked;
