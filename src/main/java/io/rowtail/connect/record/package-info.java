/** From events to Connect records and their schemas. Start at {@code RecordBuilder}. Internal. */
@NullMarked
package io.rowtail.connect.record;

import org.jspecify.annotations.NullMarked;
