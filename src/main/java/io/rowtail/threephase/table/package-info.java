/** The three-phase tables and their ledger, and the SQL that moves rows between the phases. Internal. */
@NullMarked
package io.rowtail.threephase.table;

import org.jspecify.annotations.NullMarked;
