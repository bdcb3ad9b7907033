package io.rowtail.diff;

import io.rowtail.schema.Table;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Differ} reports.
 *
 * @param tables the tables to compare
 * @param downstream null to report the bare difference
 * @param byRowid whether a row that has a rowid is known by that, whatever its table's primary key
 * @param altersTables whether the reader takes an {@link io.rowtail.schema.Alteration} as such, and needs no rows for it
 * @param filtersAlike whether the reader's row filter says the same of a row under two definitions. If not, a migration
 *     reports the rows that it has not changed too.
 */
public record DiffScope(
        Predicate<Table> tables,
        @Nullable Downstream downstream,
        boolean byRowid,
        boolean altersTables,
        BiPredicate<Table, Table> filtersAlike) {
    public static DiffScope of(Predicate<Table> tables) {
        return of(tables, (was, now) -> true);
    }

    public static DiffScope of(Predicate<Table> tables, BiPredicate<Table, Table> filtersAlike) {
        return new DiffScope(tables, null, false, false, filtersAlike);
    }
}
