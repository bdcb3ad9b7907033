/** {@code rowtail doctor}. Internal. */
@NullMarked
package io.rowtail.cli.doctor;

import org.jspecify.annotations.NullMarked;
