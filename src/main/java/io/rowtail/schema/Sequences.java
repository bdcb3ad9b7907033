package io.rowtail.schema;

import io.rowtail.format.BtreePage;
import io.rowtail.format.Image;
import io.rowtail.format.PageList;
import io.rowtail.format.TreeWalk;
import io.rowtail.format.Value;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * One version of {@code sqlite_sequence}, whose rows are a table's name and the largest rowid that AUTOINCREMENT has
 * seen in it. Applications may write it too. As for SQLite, a table's first row counts.
 */
public final class Sequences {
    private final Map<String, Long> numbers = new HashMap<>();
    private final Set<Integer> pages = new HashSet<>();

    public Sequences(Catalog catalog, Image image) {
        int root = catalog.sequencesRoot();
        if (root == 0) {
            return;
        }
        TreeWalk walk = TreeWalk.whole(image, root, true);
        for (BtreePage page = walk.next(); page != null; page = walk.next()) {
            pages.add(page.number());
            for (int i = 0; i < page.rowCount(); i++) {
                Value[] row = {Value.NULL, Value.NULL};
                if (!Layout.isTooLarge(page.cell(i))) {
                    page.cell(i).read(row);
                }
                if (row[0] instanceof Value.Text table && row[1] instanceof Value.Int number) {
                    numbers.putIfAbsent(table.value(), number.value());
                }
            }
        }
    }

    public Map<String, Long> numbers() {
        return numbers;
    }

    public boolean isOnAnyOf(PageList changed) {
        for (int i = 0; i < changed.size(); i++) {
            if (pages.contains(changed.get(i))) {
                return true;
            }
        }
        return false;
    }
}
