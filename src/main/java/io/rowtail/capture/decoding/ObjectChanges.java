package io.rowtail.capture.decoding;

import io.rowtail.capture.stream.ChangeFilter.Purpose;
import io.rowtail.diff.Change;
import io.rowtail.diff.ChangeSink;
import io.rowtail.diff.Differ;
import io.rowtail.diff.IndexedRows;
import io.rowtail.diff.ObjectRows;
import io.rowtail.diff.RowChange;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.format.Image;
import io.rowtail.format.PageList;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.SchemaObject;
import io.rowtail.schema.Sequences;
import io.rowtail.schema.Table;
import io.rowtail.selection.HidingGuard;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Finds how the schema's objects change from each of a differ's versions to the next, for a reader that follows the
 * schema. Their places are in section 0, beyond those of any table's definition, so they move no other change.
 */
public final class ObjectChanges {
    private static final long FIRST_INDEX = 1L << Integer.SIZE;

    private final Purpose purpose;
    private final @Nullable HidingGuard guard;
    private final Differ differ;
    private Catalog catalog;
    private Map<String, Integer> header = Map.of();
    private SortedMap<String, SchemaObject> shown = new TreeMap<>();
    /** Null unless the reader is a mirror. */
    private @Nullable Sequences sequences;

    private Map<String, SchemaObject> shownSequences = Map.of();
    private List<RowChange> pending = List.of();

    /** Starts at the differ's current version, which the guard must be at too. */
    public ObjectChanges(Purpose purpose, @Nullable HidingGuard guard, Differ differ) {
        this.purpose = purpose;
        this.guard = guard;
        this.differ = differ;
        catalog = differ.catalog();
        if (purpose.followsSchema()) {
            shown = read();
            shownSequences = readSequences();
        }
    }

    /**
     * Call it once the differ and the guard have moved to the next version.
     *
     * @param delivers whether the differences are to be reported
     */
    public void follow(PageList changedPages, boolean delivers) {
        if (!purpose.followsSchema()) {
            return;
        }
        boolean isMigration =
                !catalog.equals(differ.catalog()) || (changedPages.contains(1) && !header.equals(readHeader()));
        List<RowChange> changes = new ArrayList<>();
        if (isMigration) {
            SortedMap<String, SchemaObject> former = shown;
            shown = read();
            changes.addAll(between(former, shown));
            differ.altered().forEach(table -> changes.add(ObjectRows.change(null, SchemaObject.alteration(table))));
        }
        if (sequences != null && (isMigration || sequences.isOnAnyOf(changedPages))) {
            Map<String, SchemaObject> former = shownSequences;
            shownSequences = readSequences();
            changes.addAll(between(former, shownSequences));
        }
        if (delivers) {
            pending = changes;
        }
    }

    /** Reports every object as new, for a snapshot. */
    void listAll() {
        pending = between(Map.of(), shown);
        pending.addAll(between(Map.of(), shownSequences));
    }

    /** Whether a table is read only for its {@link IndexedRows}. The guard knows nothing of those. */
    boolean listsIndexedRows(Table table) {
        return purpose == Purpose.MIRROR && guard != null && IndexedRows.areIn(table);
    }

    /** Null unless their index is sent. */
    @Nullable
    Change showIndexedRows(Change change) {
        String index = SchemaObject.key(SchemaObject.Type.SEARCH_INDEX, IndexedRows.owner(change.table()));
        return shown.containsKey(index) ? IndexedRows.show(change) : null;
    }

    boolean isPending() {
        return !pending.isEmpty();
    }

    public void drainTo(ChangeSink sink) {
        List<RowChange> changes = pending;
        pending = List.of();
        for (int i = 0; i < changes.size(); i++) {
            sink.accept(changes.get(i), 0, FIRST_INDEX + i);
        }
    }

    private static List<RowChange> between(Map<String, SchemaObject> before, Map<String, SchemaObject> after) {
        List<RowChange> changes = new ArrayList<>();
        before.forEach((key, was) -> {
            if (!after.containsKey(key)) {
                changes.add(ObjectRows.change(was, null));
            }
        });
        after.forEach((key, now) -> {
            if (!now.equals(before.get(key))) {
                changes.add(ObjectRows.change(before.get(key), now));
            }
        });
        return changes;
    }

    private SortedMap<String, SchemaObject> read() {
        catalog = differ.catalog();
        header = readHeader();
        List<SchemaObject> objects = new ArrayList<>(catalog.objects());
        List<Table> captured = differ.tables().stream()
                .map(Catalog.Entry::table)
                .filter(table -> !listsIndexedRows(table))
                .toList();
        // A full-text table that is captured has a table's definition already.
        objects.removeIf(object -> object.type() == SchemaObject.Type.VIRTUAL_TABLE
                && captured.stream().anyMatch(table -> table.name().equals(object.name())));
        if (guard != null) {
            Set<String> names = new TreeSet<>();
            catalog.tables().forEach(entry -> names.add(entry.table().name()));
            objects = new ArrayList<>(guard.show(objects, captured, names, purpose == Purpose.MIRROR));
            objects.removeIf(object -> object.type() == SchemaObject.Type.TABLE && purpose != Purpose.MIRROR);
        }
        for (Map.Entry<String, Integer> field : header.entrySet()) {
            if (field.getValue() != 0) {
                objects.add(SchemaObject.pragma(field.getKey(), field.getValue()));
            }
        }
        if (purpose == Purpose.MIRROR) {
            objects.add(SchemaObject.pragma(
                    SchemaObject.ENCODING, "'" + differ.image().encoding().name() + "'"));
        }
        SortedMap<String, SchemaObject> byKey = new TreeMap<>();
        objects.forEach(object -> byKey.put(object.key(), object));
        return byKey;
    }

    /** A number is a rowid, so it goes only with a table whose rowids do. */
    private Map<String, SchemaObject> readSequences() {
        Map<String, SchemaObject> sent = new TreeMap<>();
        if (purpose == Purpose.MIRROR) {
            sequences = new Sequences(catalog, differ.image());
            sequences.numbers().forEach((table, number) -> {
                if (guard == null || showsRowids(guard, table)) {
                    sent.put(table, SchemaObject.sequence(table, number));
                }
            });
        }
        return sent;
    }

    private boolean showsRowids(HidingGuard hiding, String table) {
        return shown.containsKey(SchemaObject.key(SchemaObject.Type.TABLE, table))
                && !hiding.hidesRowid(catalog.find(table).orElseThrow().table());
    }

    private Map<String, Integer> readHeader() {
        Image image = differ.image();
        return image.pages().pageCount() == 0
                ? Map.of()
                : DatabaseHeader.applicationFields(image.pages().page(1));
    }
}
