package io.rowtail.schema;

import org.jspecify.annotations.Nullable;

/**
 * A stored column.
 *
 * @param declaredType as written in the table's definition; empty if there is none
 * @param defaultSql the text of the DEFAULT expression
 * @param keyPosition the column's place in the primary key, from 1; 0 if it is not in the key
 * @param generated whether this is a STORED generated column
 */
public record Column(
        String name,
        String declaredType,
        boolean notNull,
        @Nullable String defaultSql,
        int keyPosition,
        boolean generated) {

    public Affinity affinity() {
        return Affinity.of(declaredType);
    }
}
