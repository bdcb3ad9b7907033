package io.rowtail.live.files;

/** It cannot be proven that every change to the database has been seen. The remedy is to follow again and catch up. */
public final class GapException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public enum Kind {
        /** SQLite discarded commits before they were copied. */
        MISSED,
        /** Outside WAL mode, the file was written and no journal says where. That is routine in some modes. */
        UNJOURNALLED,
        /** Something else than SQLite has written, replaced or removed a file, and may not have finished. */
        OVERWRITTEN
    }

    private final Kind kind;

    /** @param reason completes "Catching up with the database, because" */
    public GapException(Kind kind, String reason) {
        super(reason);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }
}
