package io.rowtail.threephase.stream;

import io.rowtail.capture.stream.Lag;
import io.rowtail.threephase.table.ConflictException;
import io.rowtail.threephase.table.SqlSession;
import org.jspecify.annotations.Nullable;

/**
 * Knows since when changes have been waiting. Rows carry no time, so that is when another connection's commit was first
 * noticed. For one thread at a time, but for {@link #lag}.
 */
final class ChangeWatch {

    private final SqlSession session;
    /** The latest version whose changes a changeset has taken. */
    private String taken;

    private volatile Lag untaken = Lag.NONE;
    private volatile Lag unread = Lag.NONE;

    ChangeWatch(SqlSession session) {
        this.session = session;
        taken = version();
    }

    /** A value that changes with each commit of another connection. */
    String version() {
        return session.strings("PRAGMA data_version").get(0);
    }

    void look() {
        try {
            if (untaken.isNone() && !version().equals(taken)) {
                untaken = new Lag(System.currentTimeMillis());
            }
        } catch (ConflictException.Locked expected) {
            // A writer is at work, and the next look sees what it did.
        }
    }

    /** No change up to this version is left for a later changeset. */
    void noneUpTo(String version) {
        taken = version;
        untaken = Lag.NONE;
    }

    /** @param version the one that the transaction brings its reader up to; null for a snapshot, which takes no changes */
    void begun(long atMillis, @Nullable String version) {
        unread = untaken.including(atMillis);
        if (version != null) {
            noneUpTo(version);
        }
    }

    /** The transaction has been read to its end. */
    void read() {
        unread = Lag.NONE;
    }

    Lag lag() {
        return untaken.max(unread);
    }
}
