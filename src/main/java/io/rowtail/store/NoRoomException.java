package io.rowtail.store;

import java.io.IOException;

/** Writing more would pass the journal's limit, or eat into the disk's reserve. */
public final class NoRoomException extends IOException {
    private static final long serialVersionUID = 1L;

    private final boolean journalIsFull;

    NoRoomException(String message, boolean journalIsFull) {
        super(message);
        this.journalIsFull = journalIsFull;
    }

    /** Whether only delivering events can make room. */
    public boolean journalIsFull() {
        return journalIsFull;
    }
}
