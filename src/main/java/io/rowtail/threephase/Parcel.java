package io.rowtail.threephase;

import io.rowtail.diff.Change;
import io.rowtail.diff.SchemaChange;
import io.rowtail.schema.Definitions;
import io.rowtail.schema.Table;
import io.rowtail.threephase.State.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One changeset or snapshot of a {@link Feed}. Until it is complete, it gives the same changes in the same places. */
public final class Parcel {
    /**
     * A change and its place.
     *
     * @param section 0 for a snapshot's table definitions, then one for each table, delivered or not
     */
    public record Item(int section, long index, Change change) {}

    private final Source source;
    private final FeedOptions options;
    private final Cursor cursor;
    private final Cursor.Open open;
    private final Runnable checkCursor;

    private @Nullable List<String> tables;
    private @Nullable Scan scan;
    private int section;
    private long firstIndex;

    Parcel(Source source, FeedOptions options, Cursor cursor, Cursor.Open open, Runnable checkCursor) {
        this.source = source;
        this.options = options;
        this.cursor = cursor;
        this.open = open;
        this.checkCursor = checkCursor;
    }

    /** The identity of the feed that numbered it. */
    public UUID feed() {
        return cursor.feed();
    }

    public long number() {
        return cursor.number();
    }

    public long beganAtMillis() {
        return open.atMillis();
    }

    public boolean isSnapshot() {
        return !open.snapshot().isEmpty();
    }

    /** How many tables a snapshot has not finished. */
    public int snapshotTablesLeft() {
        return Math.max(0, open.snapshot().size() - Math.max(0, section - 1));
    }

    /** Before the first read, lets a snapshot leave out the rows that lie before this place. */
    public void resumeSnapshotAt(int firstSection, long index) {
        section = firstSection;
        firstIndex = firstSection == 0 ? 0 : index;
    }

    public boolean done() {
        return tables != null && section > tables.size();
    }

    /**
     * The next changes, a few MiB at most. There may be none although it is not {@link #done}.
     *
     * @throws GapException if they are no longer there
     */
    public List<Item> read() {
        try {
            if (scan == null) {
                return source.database.read(this::beginSection);
            }
            List<Item> items = scan.next().stream()
                    .map(found -> new Item(section, found.index(), found.change()))
                    .toList();
            if (scan.done()) {
                endSection();
            }
            return items;
        } catch (TryAgainException.Locked e) {
            return List.of();
        }
    }

    private List<Item> beginSection() {
        State state = check();
        List<String> names = isSnapshot() ? List.copyOf(open.snapshot().keySet()) : state.tables();
        tables = names;
        PhasedTable table = section == 0 || done() ? null : delivered(names.get(section - 1));
        if (table != null) {
            scan = isSnapshot()
                    ? Scan.snapshot(source, table, this::check, firstIndex)
                    : Scan.changes(source, table, this::check, options.split());
            return List.of();
        }
        List<Item> items = section == 0 ? definitions() : List.of();
        endSection();
        return items;
    }

    private void endSection() {
        scan = null;
        firstIndex = 0;
        section++;
    }

    private List<Item> definitions() {
        List<Item> items = new ArrayList<>();
        int index = 0;
        for (var entry : open.snapshot().entrySet()) {
            PhasedTable table = delivered(entry.getKey());
            if (table != null) {
                Table former = entry.getValue().isEmpty()
                        ? null
                        : Shape.logical(Definitions.table(entry.getKey(), entry.getValue()));
                items.add(new Item(0, index, new SchemaChange(former, table.table())));
            }
            index++;
        }
        return items;
    }

    private @Nullable PhasedTable delivered(String name) {
        PhasedTable table = source.catalog.tables().get(name);
        return table != null && options.tables().test(table.table()) ? table : null;
    }

    private State check() {
        checkCursor.run();
        State state = source.state();
        boolean intact = isSnapshot()
                ? state.stable().equals(cursor.content())
                : state.step() == Step.SEALED && state.content().equals(cursor.content());
        if (!intact) {
            throw GapException.taken(source.database.file());
        }
        return state;
    }
}
