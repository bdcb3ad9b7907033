package io.rowtail.capture.recording;

import io.rowtail.live.LiveDatabase;
import java.io.IOException;
import java.util.function.Consumer;

/**
 * Holds a database file as an idle connection does, if the user has asked for that. No commit is then missed, but the
 * application's last close leaves its commits in the log. Thread-safe.
 */
final class DatabaseHold {
    private static final long RETRY_MILLIS = 20;

    private final LiveDatabase database;
    private final boolean isWanted;
    private final Jobs jobs;
    private final Consumer<String> warnings;
    /** Rises to call off the retry that is due. */
    private int round;

    DatabaseHold(LiveDatabase database, boolean isWanted, Jobs jobs, Consumer<String> warnings) {
        this.database = database;
        this.isWanted = isWanted;
        this.jobs = jobs;
        this.warnings = warnings;
    }

    LiveDatabase database() {
        return database;
    }

    /** Holds the database if it is in WAL mode. In any other mode the same lock would keep every writer out. */
    synchronized void renew() throws IOException {
        if (isWanted) {
            attempt(++round);
        }
    }

    private synchronized void attempt(int due) throws IOException {
        if (due != round) {
            return;
        }
        if (!database.isWal()) {
            letGo();
        } else if (!database.hold()) {
            jobs.bulk(RETRY_MILLIS, () -> attempt(due));
        } else if (!database.isWal()) {
            letGo(); // It was converted just before the lock was taken.
        }
    }

    /** Lets go until the next {@link #renew}. */
    synchronized void letGo() throws IOException {
        round++;
        if (database.letGo() && database.hasUnsharedLog()) {
            warnings.accept(
                    ("Rowtail has kept %1$s open, so its last commits are only in %1$s-wal until the application"
                                    + " next opens and closes it. Do not copy or replace the main file alone before then, and"
                                    + " never delete the -wal file.")
                            .formatted(database.path()));
        }
    }
}
