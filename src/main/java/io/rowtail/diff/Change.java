package io.rowtail.diff;

import io.rowtail.schema.Table;

/** A difference between two versions of a database. */
public sealed interface Change permits RowChange, SchemaChange {
    /** The table's newest definition in this change. */
    Table table();
}
