package io.rowtail.diff;

import static java.util.Objects.requireNonNullElse;

import io.rowtail.format.BtreePage;
import io.rowtail.format.Cell;
import io.rowtail.format.Image;
import io.rowtail.format.Value;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Column;
import io.rowtail.schema.KeyOrder;
import io.rowtail.schema.Layout;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table's cells in the {@link KeyOrder} of its b-tree, from a key on. A key is a place in every version that has the
 * same order. The tree must be known to have no cycle, as those that a {@link Differ} has indexed are.
 */
public final class OrderedRows {
    /** The last byte of the header's schema format. Below 4, SQLite ignores DESC. */
    private static final int SCHEMA_FORMAT = 47;

    /** A page on the way down, and its next cell. That cell's left child is behind, or further down. */
    private static final class Level {
        final BtreePage page;
        int next;

        Level(BtreePage page, int next) {
            this.page = page;
            this.next = next;
        }
    }

    private final Image image;
    private final Catalog.Entry table;
    private final KeyOrder order;
    private final Deque<Level> path = new ArrayDeque<>();

    public OrderedRows(Image image, Catalog.Entry table) {
        this.image = image;
        this.table = table;
        boolean knowsDesc = image.pages().page(1)[SCHEMA_FORMAT] >= 4;
        order = new KeyOrder(table.layout().order().fields().stream()
                .map(field -> new KeyOrder.Field(field.collation(), field.descending() && knowsDesc))
                .toList());
    }

    /** Equal for two versions of a table if a key is the same place in both. */
    public String describeOrder() {
        return "%s %s %s %s"
                .formatted(
                        table.table().kind(),
                        table.table().key().stream().map(Column::name).toList(),
                        order.fields(),
                        image.encoding());
    }

    /** Goes to the first cell after a key, or with null to the first of all. */
    public OrderedRows after(@Nullable List<Value> key) {
        path.clear();
        descend(table.rootPage(), key);
        return this;
    }

    /** In a table that has rowids. */
    public Optional<Cell> find(long rowid) {
        after(rowid == Long.MIN_VALUE ? null : List.of(new Value.Int(rowid - 1)));
        return Optional.ofNullable(next()).filter(cell -> cell.rowid() == rowid);
    }

    private void descend(int number, @Nullable List<Value> key) {
        BtreePage page = image.btreePage(number);
        int low = 0;
        int high = key == null ? 0 : cellCount(page);
        while (key != null && low < high) {
            int middle = (low + high) >>> 1;
            if (compare(key(page, middle), key) > 0) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        path.push(new Level(page, low));
        if (!page.isLeaf()) {
            descend(page.child(low), key);
        }
    }

    /** Null at the end. */
    public @Nullable Cell next() {
        for (Level level = path.peek(); level != null; level = path.peek()) {
            int index = level.next++;
            if (index == cellCount(level.page)) {
                path.pop();
                continue;
            }
            if (!level.page.isLeaf()) {
                descend(level.page.child(index + 1), null);
            }
            if (level.page.rowCount() > 0) {
                return level.page.cell(index);
            }
        }
        return null;
    }

    /** Null if the table is empty. */
    public @Nullable List<Value> lastKey() {
        BtreePage page = image.btreePage(table.rootPage());
        while (!page.isLeaf()) {
            page = image.btreePage(page.child(page.childCount() - 1));
        }
        return page.rowCount() == 0 ? null : key(page, page.rowCount() - 1);
    }

    public Row row(Cell cell) {
        return CellReader.row(table.layout(), cell);
    }

    public List<Value> key(Cell cell) {
        return cell.page().hasRowids()
                ? List.of(new Value.Int(cell.rowid()))
                : IntStream.range(0, order.fields().size())
                        .mapToObj(field -> requireNonNullElse(cell.readField(field, Layout.MAX_ROW_BYTES), Value.NULL))
                        .toList();
    }

    public int compare(List<Value> key, List<Value> other) {
        return order.compare(key, other, image.encoding());
    }

    private List<Value> key(BtreePage page, int index) {
        return page.hasRowids() ? List.of(new Value.Int(page.rowid(index))) : key(page.cell(index));
    }

    private static int cellCount(BtreePage page) {
        return page.isLeaf() ? page.rowCount() : page.childCount() - 1;
    }
}
