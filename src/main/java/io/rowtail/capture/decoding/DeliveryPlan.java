package io.rowtail.capture.decoding;

import static java.util.Objects.requireNonNull;

import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.diff.ObjectRows;
import io.rowtail.schema.Table;
import io.rowtail.store.Cursor;
import io.rowtail.store.Position;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * For each captured table, from which transaction on its changes are delivered, and at which it is snapshotted. It is
 * saved before any event depends on it, so a restart with other table lists repeats the same events and skips none.
 */
final class DeliveryPlan {
    private static final String TABLE = "table.";
    private static final String WIDENED = "widened.at";
    private static final String REQUEST = "snapshot.request";
    private static final String KEYS = "keys";
    private static final String REKEYED = "rekeyed.at";
    /** Stands for the moment at which the store is next level with the database. */
    private static final long NEXT_MARKER = Long.MAX_VALUE;

    /** Stored as its numbers, with spaces between. */
    private record Entry(long since, Set<Long> snapshots) {
        static Entry parse(String text) {
            long[] numbers =
                    Stream.of(text.split(" ", -1)).mapToLong(Long::parseLong).toArray();
            Entry entry = new Entry(numbers[0], new TreeSet<>());
            for (int i = 1; i < numbers.length; i++) {
                entry.snapshots.add(numbers[i]);
            }
            return entry;
        }

        String format() {
            return Stream.concat(Stream.of(since), snapshots.stream())
                    .map(String::valueOf)
                    .collect(Collectors.joining(" "));
        }
    }

    private final Cursor cursor;
    private final boolean startsWhole;
    private final Map<String, Entry> entries = new HashMap<>();
    private final Map<String, Long> droppedAt = new HashMap<>();
    private final TreeSet<Long> snapshots = new TreeSet<>();
    /** The tables of a new request that is to be served in chunks. */
    private final List<String> requested = new ArrayList<>();

    /**
     * Brings the saved plan into line with the options.
     *
     * @param tables those that are captured where the stream resumes
     * @param from where it resumes, if not at the cursor's floor
     * @param next the first transaction that is not wholly delivered
     * @param startsWhole whether a table that is created before the schema's first snapshot waits for that too
     */
    DeliveryPlan(
            Cursor cursor,
            StreamOptions options,
            Collection<Table> tables,
            @Nullable Position from,
            long next,
            boolean startsWhole) {
        this.cursor = cursor;
        this.startsWhole = startsWhole;
        Map<String, String> saved = cursor.labels();
        boolean wantsSnapshots = options.snapshot != CaptureOptions.Snapshot.NEVER;
        boolean isNewRequest = options.snapshotRequest != null && !options.snapshotRequest.equals(saved.get(REQUEST));
        long firstWhole = from != null && from.transaction() == next ? next + 1 : next;
        for (Table table : tables) {
            String text = saved.get(TABLE + table.name());
            Entry entry = text != null
                    ? Entry.parse(text)
                    : new Entry(wantsSnapshots ? NEXT_MARKER : firstWhole, new TreeSet<>());
            entry.snapshots.removeIf(number -> number < next);
            boolean due = text == null || options.snapshot == CaptureOptions.Snapshot.ALWAYS;
            boolean isRequested = isNewRequest && options.requestedTables().test(table);
            if ((due && wantsSnapshots && entry.snapshots.isEmpty())
                    || (isRequested && options.snapshotChunkRows == 0)) {
                entry.snapshots.add(NEXT_MARKER);
            } else if (isRequested && !entry.snapshots.contains(NEXT_MARKER)) {
                requested.add(table.name());
            }
            entries.put(table.name(), entry);
            snapshots.addAll(entry.snapshots);
        }
        cursor.update(from, labels -> {
            if (saved.keySet().stream().anyMatch(key -> key.startsWith(TABLE))
                    && entries.keySet().stream().anyMatch(name -> !saved.containsKey(TABLE + name))) {
                labels.put(WIDENED, Long.toString(cursor.store().head().number()));
            }
            write(labels);
            if (options.snapshotRequest != null && requested.isEmpty()) {
                labels.put(REQUEST, options.snapshotRequest);
            }
        });
    }

    /** Has the options' request served in chunks, as far as this plan does not serve it. */
    void passOn(@Nullable String request, IncrementalSnapshots incremental) {
        if (request != null && !requested.isEmpty()) {
            incremental.start(request, requested, false, Map.of(REQUEST, request));
        }
    }

    /** The tables of the saved plan. */
    static List<String> tables(Cursor cursor) {
        return cursor.labels().keySet().stream()
                .filter(key -> key.startsWith(TABLE))
                .map(key -> key.substring(TABLE.length()))
                .toList();
    }

    /** Notes the key rules, and if they are new, the transaction that was interrupted under the old ones. */
    void noteKeys(String rules, long interrupted) {
        if (!rules.equals(cursor.labels().getOrDefault(KEYS, ""))) {
            cursor.relabel(labels -> labels.putAll(Map.of(KEYS, rules, REKEYED, Long.toString(interrupted))));
        }
    }

    /**
     * Keys decide which updates are split, and so how a table's changes are counted. A count that may be from other key
     * rules is void, and that table's changes are delivered again.
     */
    Position withPresentKeys(Position at) {
        boolean isVoid = at.section() > 0
                && Long.toString(at.transaction()).equals(cursor.labels().get(REKEYED));
        return isVoid
                ? new Position(at.store(), at.salt1(), at.salt2(), at.frame(), at.transaction(), at.section(), 0)
                : at;
    }

    /** Adds a snapshot of a captured table at the next marker. */
    void owe(Table table) {
        requireNonNull(entries.get(table.name())).snapshots.add(NEXT_MARKER);
        snapshots.add(NEXT_MARKER);
    }

    /** Gives the snapshots that wait for a marker the number of this one. */
    void reach(long marker) {
        if (snapshots.remove(NEXT_MARKER)) {
            snapshots.add(marker);
            entries.replaceAll((name, entry) -> {
                if (entry.snapshots.remove(NEXT_MARKER)) {
                    entry.snapshots.add(marker);
                }
                return new Entry(Math.min(entry.since, marker), entry.snapshots);
            });
            cursor.relabel(this::write);
        }
    }

    /** Enters tables that the stream has just created, whose rows all arrive as inserts. */
    void admit(Collection<String> tables, long transaction) {
        boolean waits = startsWhole && !delivers(ObjectRows.TABLE, transaction);
        List<String> created =
                tables.stream().filter(name -> !entries.containsKey(name)).toList();
        created.forEach(name -> entries.put(name, firstEntry(waits ? ObjectRows.TABLE.name() : name)));
        Set<String> absent = new HashSet<>();
        if (entries.size() > tables.size()) {
            absent.addAll(entries.keySet());
            tables.forEach(absent::remove);
        }
        droppedAt.keySet().retainAll(absent);
        absent.forEach(name -> droppedAt.putIfAbsent(name, transaction));
        // A dropped table stays for as long as the stream could resume before the drop.
        long forgettable = Math.min(cursor.floor(), transaction - 1);
        List<String> forgotten = droppedAt.entrySet().stream()
                .filter(drop -> drop.getValue() <= forgettable)
                .map(Map.Entry::getKey)
                .toList();
        forgotten.forEach(entries::remove);
        forgotten.forEach(droppedAt::remove);
        if (!created.isEmpty() || !forgotten.isEmpty()) {
            cursor.relabel(labels -> {
                created.forEach(name -> labels.put(
                        TABLE + name, requireNonNull(entries.get(name)).format()));
                forgotten.forEach(name -> labels.remove(TABLE + name));
            });
        }
    }

    /** A table whose name has only changed its letter case is still owed what it was. */
    private Entry firstEntry(String table) {
        return entries.entrySet().stream()
                .filter(other -> other.getKey().equalsIgnoreCase(table))
                .map(Map.Entry::getValue)
                .findAny()
                .map(entry -> new Entry(entry.since, new TreeSet<>(entry.snapshots)))
                .orElseGet(() -> new Entry(0, new TreeSet<>()));
    }

    private void write(Map<String, String> labels) {
        labels.keySet().removeIf(key -> key.startsWith(TABLE));
        entries.forEach((name, entry) -> labels.put(TABLE + name, entry.format()));
    }

    /** Whether an earlier run, which captured fewer tables, may have got further than this transaction. */
    boolean wasNarrowerAfter(long transaction) {
        return transaction < Long.parseLong(cursor.labels().getOrDefault(WIDENED, "-1"));
    }

    boolean delivers(Table table, long transaction) {
        Entry entry = entries.get(table.name());
        return entry == null || transaction >= entry.since;
    }

    boolean isSnapshot(long transaction) {
        return !snapshots.isEmpty() && snapshots.contains(transaction);
    }

    boolean snapshots(Table table, long transaction) {
        Entry entry = entries.get(table.name());
        return entry != null && entry.snapshots.contains(transaction);
    }

    boolean hasSnapshotAfter(long transaction) {
        return !snapshots.isEmpty() && snapshots.last() > transaction;
    }
}
