package io.rowtail.diff;

import io.rowtail.format.Bytes;
import io.rowtail.format.Image;
import io.rowtail.format.PageList;

/** Sorts a list of a table's pages, none of which lies below another, by their rowids. */
final class RowidOrder implements Step {
    private final Image image;
    private final PageList pages;
    private final Sorter sorter;
    private boolean isRead;

    RowidOrder(Image image, PageList pages, SpillSpace spill) {
        this.image = image;
        this.pages = pages;
        sorter = new Sorter(spill);
    }

    @Override
    public boolean advance() {
        if (!isRead) {
            int page = pages.removeLast();
            byte[] entry = new byte[Long.BYTES + Integer.BYTES];
            Bytes.put64(entry, 0, image.btreePage(page).firstRowid() ^ Long.MIN_VALUE);
            Bytes.put32(entry, Long.BYTES, page);
            sorter.add(entry);
            isRead = pages.size() == 0;
            return true;
        }
        byte[] entry = sorter.next();
        if (entry != null) {
            pages.add(Bytes.i32(entry, Long.BYTES));
        }
        return entry != null;
    }

    @Override
    public void close() {
        sorter.close();
    }
}
