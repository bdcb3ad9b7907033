package io.rowtail.diff;

import io.rowtail.format.BtreePage;
import io.rowtail.format.Cell;
import io.rowtail.format.Image;
import io.rowtail.format.TreeWalk;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Layout;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All of a table's rows as inserts: the difference from an empty database, which needs no index and no matching. */
public final class TableScan implements Step {
    private static final int MAX_SAMPLE_BYTES = 8 << 20;
    private static final int MAX_DEPTH = 20;

    private final Catalog.Entry table;
    private final long first;
    private final ChangeSink sink;
    private final TreeWalk walk;
    private @Nullable BtreePage page;
    private @Nullable Cell previous;
    private int nextCell;
    private long index;

    /** @param first how many rows to pass over, without decoding them */
    public TableScan(Image image, Catalog.Entry table, long first, ChangeSink sink) {
        this.table = table;
        this.first = first;
        this.sink = sink;
        walk = TreeWalk.whole(image, table.rootPage(), table.layout().hasRowids());
    }

    @Override
    public boolean advance() {
        if (page == null || nextCell == page.rowCount()) {
            page = walk.next();
            nextCell = page == null ? 0 : (int) Math.min(page.rowCount(), Math.max(0, first - index));
            index += nextCell;
            return page != null;
        }
        Cell cell = page.cell(nextCell++);
        if (previous != null) {
            CellCursor.checkOrder(previous, cell);
        }
        previous = cell;
        sink.accept(new RowChange(null, CellCursor.row(table.layout(), cell)), table.ordinal() + 1, index++);
        return true;
    }

    /** Up to {@code limit} rows, spread over the table. Reads about that many pages at most, and a few MiB of rows. */
    public static List<Row> sample(Image image, Catalog.Entry table, int limit) {
        List<Cell> cells = new ArrayList<>();
        spread(image, image.btreePage(table.rootPage()), limit, MAX_DEPTH, cells);
        List<Row> rows = new ArrayList<>();
        long bytes = 0;
        for (Cell cell : cells) {
            if (bytes + cell.size() <= MAX_SAMPLE_BYTES && !Layout.isTooLarge(cell)) {
                bytes += cell.size();
                rows.add(CellCursor.row(table.layout(), cell));
            }
        }
        return rows;
    }

    private static void spread(Image image, BtreePage page, int share, int depthLeft, List<Cell> cells) {
        if (depthLeft == 0) {
            throw TreeWalk.usedTwice(image, page.number());
        }
        int choices = page.isLeaf() ? page.rowCount() : page.childCount();
        int taken = Math.min(share, choices);
        for (int i = 0; i < taken; i++) {
            int choice = (int) ((long) i * choices / taken);
            if (page.isLeaf()) {
                cells.add(page.cell(choice));
            } else {
                spread(image, image.btreePage(page.child(choice)), (share + i) / taken, depthLeft - 1, cells);
            }
        }
    }
}
