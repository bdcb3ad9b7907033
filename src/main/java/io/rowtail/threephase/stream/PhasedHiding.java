package io.rowtail.threephase.stream;

import static java.util.Objects.requireNonNull;

import io.rowtail.diff.Change;
import io.rowtail.diff.Row;
import io.rowtail.schema.Table;
import io.rowtail.selection.DatabaseVersion;
import io.rowtail.selection.HidingGuard;
import io.rowtail.selection.HidingNotes;
import io.rowtail.selection.Selection;
import io.rowtail.threephase.table.ConflictException;
import io.rowtail.threephase.table.PhaseScan;
import io.rowtail.threephase.table.PhasedTable;
import io.rowtail.threephase.table.SourceDatabase;
import io.rowtail.threephase.table.SqlSession.Transaction;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs the guard of hidden data over three-phase tables. A migration leaves no earlier version to compare with, so the
 * guard keeps samples, with its other notes, in the ledger. Call it outside transactions; after a lock, call it again.
 */
final class PhasedHiding implements HidingNotes {
    /** The stable rows, and those of the changeset that is being sent. */
    private record PhasedVersion(SourceDatabase source, Map<String, PhasedTable> byName) implements DatabaseVersion {
        @Override
        public List<Table> tables() {
            return byName.values().stream().map(PhasedTable::table).toList();
        }

        @Override
        public String identity(Table table) {
            return requireNonNull(byName.get(table.name())).identity();
        }

        @Override
        public void scan(Table table, Predicate<Row> visitor) {
            PhasedTable phased = requireNonNull(byName.get(table.name()));
            for (PhaseScan scan : List.of(
                    PhaseScan.snapshot(source, phased, () -> {}, 0), PhaseScan.changes(source, phased, () -> {}))) {
                while (!scan.done()) {
                    for (PhaseScan.Found found : scan.next()) {
                        if (found.change().after() != null
                                && !visitor.test(found.change().row())) {
                            return;
                        }
                    }
                }
            }
        }
    }

    private final SourceDatabase source;
    private final String section;
    private final Selection selection;
    private @Nullable HidingGuard guard;
    private Map<String, PhasedTable> reviewed = Map.of();

    PhasedHiding(SourceDatabase source, String reader, Selection selection) {
        this.source = source;
        this.selection = selection;
        section = "hiding of " + reader;
    }

    /** Shows the guard the tables as they are now, before any change of theirs. */
    @SuppressWarnings("ReferenceEquality") // The catalog hands out one map until the schema changes.
    void review(boolean newTransaction) {
        if (!selection.hidesAnything()) {
            return;
        }
        Map<String, PhasedTable> tables = source.database().read(source.catalog()::tables);
        if (tables == reviewed && !newTransaction) {
            return;
        }
        DatabaseVersion version = new PhasedVersion(source, tables);
        if (guard == null) {
            guard = new HidingGuard(selection, source.database().file().toString(), this, version);
        } else {
            guard.begin(null, version, tables != reviewed);
        }
        guard.remember();
        reviewed = tables;
    }

    /** Call inside each transaction that reads something to show. */
    @SuppressWarnings("ReferenceEquality") // As above.
    void checkReviewed() {
        if (guard != null && source.catalog().tables() != reviewed) {
            throw new ConflictException("%s was altered while it was being read."
                    .formatted(source.database().file()));
        }
    }

    @Nullable
    Change show(Change change) {
        return guard == null ? change : guard.show(change);
    }

    List<Row> show(List<Row> rows) {
        return guard == null ? rows : guard.show(rows);
    }

    @Override
    public Map<String, String> load() {
        return source.ledger().get(section);
    }

    @Override
    public void save(Map<String, String> changed) {
        try (Transaction transaction = source.database().write()) {
            source.ledger().put(section, changed);
            transaction.commit();
        }
    }
}
