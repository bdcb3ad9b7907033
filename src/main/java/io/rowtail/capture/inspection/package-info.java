/** Finds and compares databases without following them. Internal. */
@NullMarked
package io.rowtail.capture.inspection;

import org.jspecify.annotations.NullMarked;
