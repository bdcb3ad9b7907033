/**
 * Tables, columns, keys and defaults, as SQLite itself parses them.
 *
 * <p>API: {@code Table}, {@code Column}, {@code Affinity}. The rest is internal.
 */
@NullMarked
package io.rowtail.schema;

import org.jspecify.annotations.NullMarked;
