/**
 * SQLite's file format: header, b-tree pages, cells, overflow chains and records. Does no I/O of its own.
 *
 * <p>API: {@code Value}. The rest is internal.
 */
@NullMarked
package io.rowtail.format;

import org.jspecify.annotations.NullMarked;
