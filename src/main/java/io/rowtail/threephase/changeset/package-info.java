/** Changeset files, checkpoints and replicas. Internal. */
@NullMarked
package io.rowtail.threephase.changeset;

import org.jspecify.annotations.NullMarked;
