package io.rowtail.live.files;

import io.rowtail.RetriableException;
import java.nio.file.Path;

/** Another process has had the database to itself for longer than Rowtail waits. */
final class DatabaseLockedException extends RetriableException {
    private static final long serialVersionUID = 1L;

    DatabaseLockedException(Path database) {
        super(database + " is locked exclusively by another process; end its transaction,"
                + " and have it use PRAGMA locking_mode=NORMAL.");
    }
}
