package io.rowtail.capture.decoding;

import io.rowtail.capture.stream.SignalJson;
import io.rowtail.schema.Table;
import io.rowtail.selection.FilterChange;
import io.rowtail.selection.HidingGuard;
import io.rowtail.selection.RowFilter;
import io.rowtail.selection.Selection;
import io.rowtail.selection.WithheldNote;
import io.rowtail.store.Cursor;
import io.rowtail.support.Sql;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;

/**
 * Keeps among a cursor's labels the row filters under which its rows were sent. A new filter applies at once. The former
 * ones are kept until a pass over the table has sent the difference, as they say which rows the reader may still have.
 */
final class FilterHistory {
    private static final String LABEL = "filters";

    /** @param last no row has been sent under it after this transaction */
    private record Former(RowFilter filter, long last) {
        RowFilter at(long transaction) {
            return transaction <= last ? filter : RowFilter.NO_ROW;
        }
    }

    /** @param pass names the pass after which the former filters are forgotten */
    private record Entry(RowFilter present, List<Former> former, String pass) {
        Entry(RowFilter present) {
            this(present, List.of(), "");
        }
    }

    /** By names in folded case. The other tables have the usual filter. */
    private record Saved(RowFilter usual, Map<String, Entry> tables) {}

    private final Cursor cursor;
    private final Selection selection;
    private final IncrementalSnapshots passes;
    private final Map<String, Entry> changing = new HashMap<>();
    private boolean isBehind = true;

    /**
     * Call it before the {@link DeliveryPlan} is brought up to date, which says what an earlier run has captured.
     *
     * @param tables those that are captured where the stream resumes
     * @param next the first transaction that is not wholly delivered
     */
    FilterHistory(Cursor cursor, Selection selection, IncrementalSnapshots passes, List<Table> tables, long next) {
        this.cursor = cursor;
        this.selection = selection;
        this.passes = passes;
        String label = cursor.labels().get(LABEL);
        if (label == null && !selection.filtersRows()) {
            return;
        }
        Saved saved = label == null ? new Saved(RowFilter.NONE, new TreeMap<>()) : SignalJson.read(label, Saved.class);
        Map<String, Entry> entries = new TreeMap<>();
        selection.filteredTables().forEach(table -> entries.put(table, new Entry(selection.filter(table))));
        WithheldNote withheld = WithheldNote.in(cursor.labels());
        for (String name : DeliveryPlan.tables(cursor)) {
            String table = Sql.foldCase(name);
            Entry entry = saved.tables.getOrDefault(table, new Entry(saved.usual));
            boolean isOwed = !entry.former.isEmpty() && passes.owes(entry.pass, next);
            if (!entry.present.equals(selection.filter(table)) && !withheld.covers(name, tables, selection)) {
                Set<Former> former = new LinkedHashSet<>(isOwed ? entry.former : List.of());
                former.add(new Former(entry.present, Long.MAX_VALUE));
                entry = new Entry(
                        selection.filter(table),
                        List.copyOf(former),
                        UUID.randomUUID().toString());
                saved.tables.put(table, entry);
                passes.start(entry.pass, List.of(name), true, Map.of(LABEL, SignalJson.write(saved)));
                isOwed = true;
            }
            if (isOwed) {
                changing.put(table, entry);
            }
        }
        entries.putAll(changing);
        Saved now = new Saved(selection.usualFilter(), entries);
        boolean isBlank = !selection.filtersRows() && changing.isEmpty();
        cursor.relabel(labels -> labels.compute(LABEL, (key, old) -> isBlank ? null : SignalJson.write(now)));
    }

    boolean isChanging() {
        return !changing.isEmpty();
    }

    /**
     * Tells the guard what holds for a transaction.
     *
     * @param isLevel whether it is a marker that this run has asked for
     */
    void begin(long transaction, boolean isLevel, HidingGuard guard) {
        if (isChanging()) {
            isBehind &= !isLevel;
            changing.values().removeIf(entry -> !passes.owes(entry.pass, transaction));
            Map<String, FilterChange> changes = new HashMap<>();
            changing.forEach((table, entry) -> changes.put(
                    table,
                    new FilterChange(
                            entry.former.stream()
                                    .map(former -> former.at(transaction))
                                    .toList(),
                            isBehind,
                            broken -> end(table, broken, transaction))));
            guard.follow(changes);
        }
    }

    private void end(String table, RowFilter broken, long transaction) {
        Entry was = Objects.requireNonNull(changing.get(table));
        List<Former> former = was.former.stream()
                .map(old -> old.at(transaction).equals(broken) ? new Former(broken, transaction) : old)
                .toList();
        Entry now = new Entry(was.present, former, was.pass);
        changing.put(table, now);
        cursor.relabel(labels -> {
            Saved saved = SignalJson.read(Objects.requireNonNull(labels.get(LABEL)), Saved.class);
            saved.tables.put(table, now);
            labels.put(LABEL, SignalJson.write(saved));
        });
    }

    /** See {@link io.rowtail.diff.DiffScope#filtersAlike}. */
    boolean readAlike(Table was, Table now) {
        return !changing.containsKey(Sql.foldCase(now.name()))
                && selection.filter(now.name()).readsAlike(was, now);
    }
}
