package io.rowtail.format;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;

/** A version of a database, with the two facts from its header that reading any page needs. */
public record Image(PageSource pages, int usableSize, Charset encoding) {
    public static Image of(PageSource pages) {
        if (pages.pageCount() == 0) {
            return new Image(pages, pages.pageSize(), StandardCharsets.UTF_8);
        }
        DatabaseHeader header = DatabaseHeader.parse(pages.page(1), pages.name());
        if (header.pageSize() != pages.pageSize()) {
            throw new CorruptDatabaseException(
                    pages.name(),
                    1,
                    "it gives a page size of %d, not %d".formatted(header.pageSize(), pages.pageSize()));
        }
        return new Image(pages, header.usableSize(), header.encoding());
    }

    /** Another version of the same database whose first page is unchanged. */
    public Image with(PageSource otherPages) {
        return new Image(otherPages, usableSize, encoding);
    }

    /** Whether equal bytes mean equal values in both. */
    public boolean readsLike(Image other) {
        return usableSize == other.usableSize && encoding.equals(other.encoding);
    }

    public BtreePage btreePage(int number) {
        return new BtreePage(this, number, pages.page(number));
    }

    /** Checks a page number that is stored on page {@code from}. Page 1 is nobody's child. */
    public int pointer(int target, int from) {
        if (target < 2 || target > pages.pageCount()) {
            throw corrupt(
                    from, "it points to page %d of %d".formatted(Integer.toUnsignedLong(target), pages.pageCount()));
        }
        return target;
    }

    public CorruptDatabaseException corrupt(int page, String problem) {
        return new CorruptDatabaseException(pages.name(), page, problem);
    }
}
