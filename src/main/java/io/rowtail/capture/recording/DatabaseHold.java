package io.rowtail.capture.recording;

import io.rowtail.live.CommitAccess;
import io.rowtail.live.LiveDatabase;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.function.Consumer;

/** Holds one database file and lets it go, as a {@link HoldPolicy} says. Thread-safe. */
final class DatabaseHold {
    private static final System.Logger LOG = System.getLogger(DatabaseHold.class.getName());
    private static final long REVIEW_NANOS = 20_000_000;
    private static final long LEFTOVER_MILLIS = 1000;

    private final LiveDatabase database;
    private final HoldPolicy policy;
    private final Jobs jobs;
    private final Consumer<String> warnings;
    private boolean holds;
    /** Rises to call off the review that is due. */
    private int round;

    DatabaseHold(LiveDatabase database, HoldPolicy policy, Jobs jobs, Consumer<String> warnings) {
        this.database = database;
        this.policy = policy;
        this.jobs = jobs;
        this.warnings = warnings;
    }

    LiveDatabase database() {
        return database;
    }

    /** Call it before following a log. It then keeps up with the policy by itself. */
    synchronized void begin(CommitAccess log) throws IOException {
        policy.active(jobs.nanoTime());
        review(log, ++round);
    }

    private synchronized void review(CommitAccess log, int due) throws IOException {
        if (due != round) {
            return;
        }
        if (policy.shouldHold(jobs.nanoTime(), database.canClose()) || (holds && log.needsIndex())) {
            if (!holds && database.hold()) {
                holds = true;
                LOG.log(Level.DEBUG, "Holding {0} open", database.path());
            }
            if (!holds || !policy.isPermanent()) {
                // Among the syncs, since a scan or a fold can take minutes.
                jobs.sync(REVIEW_NANOS, () -> review(log, due));
            }
        } else if (!end()) {
            Object written = database.logVersion();
            jobs.bulk(LEFTOVER_MILLIS, () -> {
                if (written.equals(database.logVersion())) {
                    warnOfLeftover();
                }
            });
        }
    }

    /** Lets go until the next {@link #begin}. */
    synchronized void letGo() throws IOException {
        if (!end()) {
            warnOfLeftover();
        }
    }

    private boolean end() throws IOException {
        round++;
        holds = false;
        return database.letGo();
    }

    private void warnOfLeftover() {
        warnings.accept(("Rowtail has held %1$s open, and this account cannot write it. If the application closed it"
                        + " meanwhile, its last commits are only in %1$s-wal until it next opens and closes it. Do not"
                        + " copy or replace the main file alone before then.")
                .formatted(database.path()));
    }
}
