package io.rowtail.threephase.stream;

import static java.util.Objects.requireNonNull;

import io.rowtail.RowtailException;
import io.rowtail.diff.Change;
import io.rowtail.schema.Table;
import io.rowtail.selection.DatabaseVersion;
import io.rowtail.selection.HidingGuard;
import io.rowtail.selection.Selection;
import io.rowtail.selection.WithheldNote;
import io.rowtail.threephase.table.ConflictException;
import io.rowtail.threephase.table.PhasedTable;
import io.rowtail.threephase.table.SourceDatabase;
import io.rowtail.threephase.table.SqlSession.Transaction;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Runs the guard of hidden data over three-phase tables. A migration leaves no earlier rows to compare with, so the guard
 * goes by names and places alone. Call it outside transactions; after a lock, call it again.
 */
final class PhasedHiding {
    private final SourceDatabase source;
    private final ChangesetFeed feed;
    /** Null if nothing is hidden. */
    private final @Nullable HidingGuard guard;

    private Map<String, PhasedTable> reviewed;
    private WithheldNote noted;

    /** Asks the feed for a snapshot of each table that has a column which is no longer withheld. */
    PhasedHiding(SourceDatabase source, String reader, Selection selection, ChangesetFeed feed) {
        this.source = source;
        this.feed = feed;
        if (!selection.filteredTables().isEmpty()) {
            throw new RowtailException("Three-phase capture has no row filters. Remove them, or capture from the WAL.");
        }
        noted = WithheldNote.in(feed.notes());
        String legacySection = "hiding of " + reader;
        Map<String, String> legacy = source.ledger().get(legacySection);
        selection.establish(legacy.values(), noted);
        if (selection.hidesAnything() && !legacy.isEmpty()) {
            try (Transaction transaction = source.database().write()) {
                source.ledger().replace(legacySection, Map.of());
                transaction.commit();
            }
        }
        reviewed = source.database().read(source.catalog()::tables);
        guard = selection.hidesAnything()
                ? new HidingGuard(selection, source.database().file(), version(reviewed))
                : null;
        feed.owe(table -> noted.owes(table, guard));
        review();
    }

    /** Shows the guard the tables as they are now, before any change of theirs. */
    @SuppressWarnings("ReferenceEquality") // The catalog hands out one map until the schema changes.
    void review() {
        Map<String, PhasedTable> tables =
                guard == null ? reviewed : source.database().read(source.catalog()::tables);
        if (guard != null && tables != reviewed) {
            guard.migrate(version(tables), Map.of());
            reviewed = tables;
        }
        WithheldNote now = new WithheldNote(withheld());
        if (!now.equals(noted)) {
            feed.putNotes(Map.of(WithheldNote.NAME, now.text()));
            noted = now;
        }
    }

    private static DatabaseVersion version(Map<String, PhasedTable> byName) {
        List<Table> tables = byName.values().stream().map(PhasedTable::table).toList();
        return new DatabaseVersion(
                tables,
                table -> requireNonNull(byName.get(table.name())).identity(),
                StandardCharsets.UTF_8); // Only row filters need the true encoding.
    }

    /** Call inside each transaction that reads something to show. */
    @SuppressWarnings("ReferenceEquality") // As above.
    void checkReviewed() {
        if (guard != null && source.catalog().tables() != reviewed) {
            throw new ConflictException("%s was altered while it was being read."
                    .formatted(source.database().file()));
        }
    }

    Map<String, String> withheld() {
        return guard == null ? Map.of() : guard.withheld();
    }

    @Nullable
    Change show(Change change) {
        return guard == null ? change : guard.show(change);
    }
}
