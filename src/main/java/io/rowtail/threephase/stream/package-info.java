/** Three-phase tables as a {@code ChangeStream}. Internal. */
@NullMarked
package io.rowtail.threephase.stream;

import org.jspecify.annotations.NullMarked;
