package io.rowtail.diff;

import static io.rowtail.diff.Plan.NONE;

import io.rowtail.format.Cell;
import io.rowtail.format.Value;
import io.rowtail.schema.Layout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of one table that have moved to another primary key. The file does not say so, so a delete and an
 * insert count as a move if they, and no others, agree in every other column.
 */
final class KeyMoves {
    /** With more deletes or more inserts than this, none is looked at. */
    private static final int MAX_ROWS = 1000;

    private final CellCursor before;
    private final CellCursor after;
    private final List<Long> deleted = new ArrayList<>();
    private final List<Long> inserted = new ArrayList<>();
    private @Nullable Map<Plan.Item, Plan.Item> completed;

    /** Both sides must have the same definition, with a primary key. */
    KeyMoves(CellCursor before, CellCursor after) {
        this.before = before;
        this.after = after;
    }

    /** Takes note of a delete or an insert. */
    void add(Plan.Item item) {
        List<Long> side = item.after() == NONE ? deleted : inserted;
        if (side.size() <= MAX_ROWS) {
            side.add(item.after() == NONE ? item.before() : item.after());
        }
    }

    /** The item with its counterpart, if it has one. Nothing can be added afterwards. */
    Plan.Item complete(Plan.Item item) {
        if (deleted.isEmpty() || inserted.isEmpty() || Math.max(deleted.size(), inserted.size()) > MAX_ROWS) {
            return item;
        }
        if (completed == null) {
            completed = match();
        }
        return completed.getOrDefault(item, item);
    }

    private Map<Plan.Item, Plan.Item> match() {
        Map<Plan.Item, Plan.Item> found = new HashMap<>();
        Map<Integer, Long> gone = byContent(before, deleted);
        byContent(after, inserted).forEach((hash, now) -> {
            long was = gone.getOrDefault(hash, NONE);
            if (was != NONE && now != NONE && content(before, was).equals(content(after, now))) {
                found.put(new Plan.Item(was, NONE, NONE), new Plan.Item(was, NONE, now));
                found.put(new Plan.Item(NONE, now, NONE), new Plan.Item(NONE, now, was));
            }
        });
        return found;
    }

    /** Locations by a hash, so that no rows are held; {@link Plan#NONE} where several have it. */
    private static Map<Integer, Long> byContent(CellCursor side, List<Long> locations) {
        Map<Integer, Long> byHash = new HashMap<>();
        for (long location : locations) {
            List<Value> content = content(side, location);
            if (!content.isEmpty()) {
                byHash.merge(content.hashCode(), location, (one, other) -> NONE);
            }
        }
        return byHash;
    }

    private static List<Value> content(CellCursor side, long location) {
        Cell cell = side.load(location);
        if (Layout.isTooLarge(cell)) {
            return List.of();
        }
        Row row = side.row(cell);
        return IntStream.range(0, row.values().size())
                .filter(i -> row.table().columns().get(i).keyPosition() == 0)
                .mapToObj(row.values()::get)
                .toList();
    }
}
