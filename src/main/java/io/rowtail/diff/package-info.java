/**
 * Turns two versions of a database into the row changes between them.
 *
 * <p>API: {@code Change}, {@code RowChange}, {@code SchemaChange}, {@code Row}. The rest is internal.
 */
@NullMarked
package io.rowtail.diff;

import org.jspecify.annotations.NullMarked;
