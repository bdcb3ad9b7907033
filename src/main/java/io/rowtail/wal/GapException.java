package io.rowtail.wal;

/** It cannot be proven that every change to the database has been seen. The remedy is to attach again and catch up. */
public final class GapException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public GapException(String reason) {
        super(reason);
    }
}
