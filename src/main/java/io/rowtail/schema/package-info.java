/** Tables, columns, keys and defaults, as SQLite itself parses them. */
@NullMarked
package io.rowtail.schema;

import org.jspecify.annotations.NullMarked;
