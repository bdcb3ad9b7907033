package io.rowtail.live.files;

import io.rowtail.RetriableException;
import java.nio.file.Path;

/** Another process has had the database to itself for longer than Rowtail waits. */
public final class DatabaseLockedException extends RetriableException {
    private static final long serialVersionUID = 1L;

    public DatabaseLockedException(Path database) {
        super(database + " is locked exclusively by another process, is busy with a long checkpoint, or has a damaged"
                + " log; try again, or stop all of its users so that SQLite recovers it.");
    }
}
