/**
 * Capture without a copy of the database, for tables that keep up to three versions of a row: phase 0 is new, 1 is in
 * a changeset, and 2 is stable. {@code ThreePhase} has the commands. Internal.
 */
@NullMarked
package io.rowtail.threephase;

import org.jspecify.annotations.NullMarked;
