package io.rowtail.capture.decoding;

import io.rowtail.diff.Row;
import io.rowtail.format.BtreePage;
import io.rowtail.format.Cell;
import io.rowtail.format.Image;
import io.rowtail.format.TreeWalk;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Layout;
import io.rowtail.schema.Table;
import io.rowtail.selection.DatabaseVersion;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;

/** A version in the store, as the guard of hidden data reads it. A table's identity is its root page. */
public record StoredVersion(Image image, Catalog catalog) implements DatabaseVersion {
    @Override
    public List<Table> tables() {
        return catalog.tables().stream()
                .map(Catalog.Entry::table)
                .filter(Table::isReadable)
                .toList();
    }

    @Override
    public String identity(Table table) {
        return Integer.toString(entry(table).rootPage());
    }

    /** Passes over rows that are too large to send, which may be why their table is left out. */
    @Override
    public void scan(Table table, Predicate<Row> visitor) {
        Layout layout = entry(table).layout();
        TreeWalk walk = TreeWalk.whole(image, entry(table).rootPage(), layout.hasRowids());
        for (BtreePage page = walk.next(); page != null; page = walk.next()) {
            for (int i = 0; i < page.rowCount(); i++) {
                Cell cell = page.cell(i);
                OptionalLong rowid = layout.hasRowids() ? OptionalLong.of(cell.rowid()) : OptionalLong.empty();
                if (cell.size() <= Layout.MAX_ROW_BYTES && !visitor.test(new Row(table, rowid, layout.read(cell)))) {
                    return;
                }
            }
        }
    }

    private Catalog.Entry entry(Table table) {
        return catalog.find(table.name()).orElseThrow();
    }
}
