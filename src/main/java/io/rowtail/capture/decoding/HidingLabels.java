package io.rowtail.capture.decoding;

import io.rowtail.schema.Catalog;
import io.rowtail.schema.Table;
import io.rowtail.selection.HidingGuard;
import io.rowtail.selection.LegacyNotes;
import io.rowtail.selection.Selection;
import io.rowtail.selection.WithheldNote;
import io.rowtail.store.Cursor;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Keeps a stream's {@link WithheldNote} among its labels, and finds the tables that are owed again by that. */
final class HidingLabels {
    private final Cursor cursor;
    private final @Nullable HidingGuard guard;
    /** Until the stream has caught up, a column that an earlier run withheld may lie ahead of it. */
    private boolean hasCaughtUp;

    private Map<String, String> noted = Map.of();

    /** @param guard null if nothing is hidden */
    HidingLabels(Cursor cursor, @Nullable HidingGuard guard) {
        this.cursor = cursor;
        this.guard = guard;
        note();
    }

    /** See {@link Selection#establish}. The notes of an earlier release move into the contract. */
    static void establish(Cursor cursor, Selection selection) {
        Map<String, String> legacy = LegacyNotes.among(cursor.labels());
        selection.establish(legacy.values(), WithheldNote.in(cursor.labels()));
        if (selection.hidesAnything() && !legacy.isEmpty()) {
            cursor.relabel(labels -> labels.keySet().removeAll(legacy.keySet()));
        }
    }

    /** Call it after each commit has been shown to the guard, before its events. */
    @SuppressWarnings("ReferenceEquality") // The guard hands out one map until the schema changes.
    void note() {
        if (guard != null && guard.withheld() != noted) {
            noted = guard.withheld();
            save();
        }
    }

    private void save() {
        WithheldNote saved = WithheldNote.in(cursor.labels());
        WithheldNote next = hasCaughtUp ? new WithheldNote(noted) : saved.and(noted);
        if (!next.equals(saved)) {
            cursor.relabel(labels -> labels.put(WithheldNote.NAME, next.text()));
        }
    }

    /** The tables that have a column which is no longer withheld, until their snapshots are planned. */
    List<Table> owed(List<Catalog.Entry> tables) {
        WithheldNote saved = WithheldNote.in(hasCaughtUp ? Map.of() : cursor.labels());
        return saved.columns().isEmpty()
                ? List.of()
                : tables.stream()
                        .map(Catalog.Entry::table)
                        .filter(table -> saved.owes(table, guard))
                        .toList();
    }

    /** Has the plan reach a marker, with a snapshot of each table that is {@link #owed}. */
    void reach(long marker, DeliveryPlan plan, List<Catalog.Entry> tables) {
        owed(tables).forEach(plan::owe);
        plan.reach(marker);
        hasCaughtUp = true;
        save();
    }
}
