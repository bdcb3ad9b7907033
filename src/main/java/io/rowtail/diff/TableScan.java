package io.rowtail.diff;

import io.rowtail.format.BtreePage;
import io.rowtail.format.Cell;
import io.rowtail.format.Image;
import io.rowtail.format.TreeWalk;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Layout;
import io.rowtail.support.Sql;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** All of a table's rows as inserts: the difference from an empty database, which needs no index and no matching. */
public final class TableScan implements Step {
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
            CellReader.checkOrder(previous, cell);
        }
        previous = cell;
        sink.accept(new RowChange(null, CellReader.row(table.layout(), cell)), table.ordinal() + 1, index++);
        return true;
    }

    /**
     * Passes on every row of the table that has this name in any letter case, if there is one. Rows that are too large to
     * decode are left out.
     */
    public static void forEach(Image image, Catalog catalog, String name, Consumer<Row> rows) {
        for (Catalog.Entry table : catalog.tables()) {
            if (table.table().isReadable() && Sql.foldCase(table.table().name()).equals(Sql.foldCase(name))) {
                TreeWalk walk =
                        TreeWalk.whole(image, table.rootPage(), table.layout().hasRowids());
                for (BtreePage page = walk.next(); page != null; page = walk.next()) {
                    for (int i = 0; i < page.rowCount(); i++) {
                        Cell cell = page.cell(i);
                        if (!Layout.isTooLarge(cell)) {
                            rows.accept(CellReader.row(table.layout(), cell));
                        }
                    }
                }
            }
        }
    }
}
