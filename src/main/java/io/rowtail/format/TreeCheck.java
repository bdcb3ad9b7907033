package io.rowtail.format;

import java.util.Arrays;
import java.util.BitSet;

/** Walks every table and index with its overflow pages, to tell whether a file is whole. Rows are not decoded. */
public final class TreeCheck {
    private static final int SCHEMA_ROOT = 1;
    private static final int ROOT_PAGE_FIELD = 3;

    private final Image image;
    private final BitSet seen = new BitSet();

    private TreeCheck(Image image) {
        this.image = image;
    }

    /** Throws a {@link CorruptDatabaseException} at the first page that is out of place. */
    public static void run(Image image) {
        new TreeCheck(image).walk(SCHEMA_ROOT);
    }

    private void walk(int root) {
        TreeWalk walk = new TreeWalk(image, image.btreePage(root).hasRowids(), this::enter).start(root, root);
        for (BtreePage page = walk.next(); page != null; page = walk.next()) {
            for (int i = 0; root == SCHEMA_ROOT && i < page.rowCount(); i++) {
                Value[] row = new Value[ROOT_PAGE_FIELD + 1];
                Arrays.fill(row, Value.NULL);
                page.cell(i).read(row);
                if (row[ROOT_PAGE_FIELD] instanceof Value.Int number && number.value() != 0) {
                    walk(image.pointer((int) number.value(), page.number()));
                }
            }
        }
    }

    private boolean enter(int page, int parent, boolean overflow) {
        if (seen.get(page)) {
            throw TreeWalk.usedTwice(image, page);
        }
        seen.set(page);
        return true;
    }
}
