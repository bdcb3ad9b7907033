/** SQLite's file format: header, b-tree pages, cells, overflow chains and records. Does no I/O of its own. */
@NullMarked
package io.rowtail.format;

import org.jspecify.annotations.NullMarked;
