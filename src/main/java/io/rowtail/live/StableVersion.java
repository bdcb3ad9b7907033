package io.rowtail.live;

import io.rowtail.format.PageSource;

/** One committed version of a database that may be in use. Thread-safe. */
public interface StableVersion extends PageSource, AutoCloseable {
    /** Reads consecutive pages into the buffer. */
    void read(int first, int count, byte[] buffer);

    /** False if what has been read so far may not all be of this version, because the application has moved on. */
    boolean isIntact();

    /** Whether a connection may have it open. Its close then ends this version, and until then its log only grows. */
    boolean isInUse();

    @Override
    default byte[] page(int number) {
        byte[] page = new byte[pageSize()];
        read(number, 1, page);
        return page;
    }

    @Override
    void close();
}
