package io.rowtail.selection;

import io.rowtail.schema.Column;
import io.rowtail.schema.ColumnName;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.util.List;
import java.util.Optional;

/** Says which tables one layer withholds because they could hold the rows that its filters leave out. */
record FilteredCopies(HidingLayer layer, Approvals approvals) {
    FilteredCopies(Admission admission) {
        this(admission.layer, admission.approvals);
    }

    /** Why a column is withheld, as the end of a sentence. A column that is allowed brings the table's key along. */
    Optional<String> objection(Table table, Column column) {
        if (!includes(table.name())) {
            return Optional.empty();
        }
        String origin = approvals.of(table.name()).rowsOf;
        boolean isAllowed = (layer.key(table).contains(column) ? table.columns() : List.of(column))
                .stream()
                        .map(asked -> ColumnName.of(table, asked))
                        .anyMatch(name -> !layer.spellings(name).isEmpty() || (origin == null && layer.allows(name)));
        if (isAllowed) {
            return Optional.empty();
        }
        return Optional.of(
                origin != null
                        ? "the table has no row filter, and may be %s, renamed or copied".formatted(origin)
                        : "the table is new, has no row filter, and could hold rows that one leaves out");
    }

    boolean includes(String table) {
        if (!layer.hasFilters() || !layer.filters(table).isEmpty() || layer.allowsExactly(table)) {
            return false;
        }
        return approvals.of(table).rowsOf != null || !(isBeforeFilters(table) || layer.includesExactly(table));
    }

    boolean isBeforeFilters(String table) {
        return approvals.beforeFilters != null && approvals.beforeFilters.contains(Sql.foldCase(table));
    }
}
