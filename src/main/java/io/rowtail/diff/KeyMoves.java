package io.rowtail.diff;

import static io.rowtail.diff.Plan.NONE;

import io.rowtail.format.Cell;
import io.rowtail.schema.Layout;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gives the items of a {@link Plan} the counterparts that a {@link MoveMatcher} finds. */
final class KeyMoves {
    private final CellReader before;
    private final CellReader after;
    private final MoveMatcher<Long> matcher = new MoveMatcher<>();
    private @Nullable Map<Plan.Item, Plan.Item> completed;

    /** Both sides must have the same definition, with a primary key. */
    KeyMoves(CellReader before, CellReader after) {
        this.before = before;
        this.after = after;
    }

    /** Takes note of a delete or an insert. */
    void add(Plan.Item item) {
        if (!matcher.hasTooMany()) {
            matcher.add(item.after() == NONE ? item.before() : item.after(), item.after() == NONE);
        }
    }

    /** The item with its counterpart, if it has one. Nothing can be added afterwards. */
    Plan.Item complete(Plan.Item item) {
        if (completed == null) {
            completed = match();
        }
        return completed.isEmpty() ? item : completed.getOrDefault(item, item);
    }

    private Map<Plan.Item, Plan.Item> match() {
        Map<Plan.Item, Plan.Item> found = new HashMap<>();
        matcher.match(was -> row(before, was), now -> row(after, now)).forEach((was, now) -> {
            found.put(new Plan.Item(was, NONE, NONE), new Plan.Item(was, NONE, now));
            found.put(new Plan.Item(NONE, now, NONE), new Plan.Item(NONE, now, was));
        });
        return found;
    }

    private static Optional<Row> row(CellReader side, long location) {
        Cell cell = side.load(location);
        return Layout.isTooLarge(cell) ? Optional.empty() : Optional.of(side.row(cell));
    }
}
