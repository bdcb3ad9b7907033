package io.rowtail.diff;

import io.rowtail.schema.Table;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Differ} reports.
 *
 * @param tables the tables to compare
 * @param downstream null to report the bare difference
 * @param byRowid whether a row that has a rowid is known by that, whatever its table's primary key
 * @param altersTables whether the reader takes an {@link io.rowtail.schema.Alteration} as such, and needs no rows for it
 */
public record DiffScope(
        Predicate<Table> tables, @Nullable Downstream downstream, boolean byRowid, boolean altersTables) {
    public static DiffScope of(Predicate<Table> tables) {
        return new DiffScope(tables, null, false, false);
    }
}
