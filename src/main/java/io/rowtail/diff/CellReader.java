package io.rowtail.diff;

import static java.util.Objects.requireNonNull;

import io.rowtail.format.BtreePage;
import io.rowtail.format.Cell;
import io.rowtail.format.Image;
import io.rowtail.format.PageList;
import io.rowtail.format.Value;
import io.rowtail.schema.Layout;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Moves over the rows on a list of pages. A location is a page's index in the list, and a cell's on the page. */
final class CellReader {
    private static final int CELL_BITS = 16;
    private static final int CELL_MASK = (1 << CELL_BITS) - 1;

    private final Image image;
    private final PageList pages;
    private final Layout layout;
    private @Nullable BtreePage loaded;
    private long location;
    private @Nullable Cell cell;

    CellReader(TreeChange.Side side, Layout layout) {
        image = side.image;
        pages = side.rowPages;
        this.layout = layout;
        cell = find(0);
    }

    static Row row(Layout layout, Cell cell) {
        return row(layout, cell, layout.read(cell));
    }

    private static Row row(Layout layout, Cell cell, List<Value> values) {
        OptionalLong rowid = layout.hasRowids() ? OptionalLong.of(cell.rowid()) : OptionalLong.empty();
        return new Row(layout.table(), rowid, values);
    }

    /** Matching by rowid relies on the order, and would otherwise report rows that did not change. */
    static void checkOrder(Cell previous, Cell next) {
        if (next.page().hasRowids() && next.rowid() <= previous.rowid()) {
            throw next.page().corrupt("its rowids are out of order");
        }
    }

    /** The current cell, or null at the end. */
    @Nullable
    Cell cell() {
        return cell;
    }

    long location() {
        return location;
    }

    /** The cell after the current one. */
    @Nullable
    Cell peek() {
        return cell == null ? null : find(after(cell));
    }

    /** Moves both cursors past their cells, which are the same, and past those on their pages that follow suit. */
    void advanceWith(CellReader other) {
        int same = requireNonNull(cell)
                .page()
                .sameCells(index() + 1, requireNonNull(other.cell).page(), other.index() + 1);
        location += same;
        other.location += same;
        advance();
        other.advance();
    }

    private int index() {
        return (int) (location & CELL_MASK);
    }

    void advance() {
        Cell previous = cell;
        if (previous != null) {
            location = after(previous);
            cell = find(location);
            if (cell != null) {
                checkOrder(previous, cell);
            }
        }
    }

    Row row(Cell of) {
        return row(layout, of);
    }

    /** A row of which only the identity can be relied on. It may be too large for {@link #row}. */
    Row keyRow(Cell of) {
        return row(layout, of, layout.readAtLeastKey(of));
    }

    private long after(Cell current) {
        return index() + 1 < current.page().rowCount() ? location + 1 : (location | CELL_MASK) + 1;
    }

    private @Nullable Cell find(long at) {
        return at >> CELL_BITS < pages.size() ? load(at) : null;
    }

    /** The cell at a location that the cursor has passed. */
    Cell load(long at) {
        int number = pages.get((int) (at >> CELL_BITS));
        if (loaded == null || loaded.number() != number) {
            loaded = image.btreePage(number);
        }
        return loaded.cell((int) (at & CELL_MASK));
    }
}
