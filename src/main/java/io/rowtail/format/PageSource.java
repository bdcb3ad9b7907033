package io.rowtail.format;

/** One version of a database, as numbered pages. */
public interface PageSource {
    /** What to call the database in errors. */
    String name();

    int pageSize();

    int pageCount();

    /** A page from 1 to {@link #pageCount}. Neither side changes the array afterwards. */
    byte[] page(int number);
}
