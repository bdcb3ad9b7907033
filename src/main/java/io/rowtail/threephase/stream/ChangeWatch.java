package io.rowtail.threephase.stream;

import io.rowtail.threephase.table.ConflictException;
import io.rowtail.threephase.table.SqlSession;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Knows since when changes have been waiting. Rows carry no time, so that is when another connection's commit was first
 * noticed. For one thread at a time, but for {@link #oldestMillis}.
 */
final class ChangeWatch {
    private static final long NONE = Long.MAX_VALUE;

    private final SqlSession session;
    /** The latest version whose changes a changeset has taken. */
    private String taken;

    private volatile long untakenSinceMillis = NONE;
    private volatile long unreadSinceMillis = NONE;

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
            if (untakenSinceMillis == NONE && !version().equals(taken)) {
                untakenSinceMillis = System.currentTimeMillis();
            }
        } catch (ConflictException.Locked expected) {
            // A writer is at work, and the next look sees what it did.
        }
    }

    /** No change up to this version is left for a later changeset. */
    void noneUpTo(String version) {
        taken = version;
        untakenSinceMillis = NONE;
    }

    /** @param version the one that the transaction brings its reader up to; null for a snapshot, which takes no changes */
    void begun(long atMillis, @Nullable String version) {
        unreadSinceMillis = Math.min(atMillis, untakenSinceMillis);
        if (version != null) {
            noneUpTo(version);
        }
    }

    /** The transaction has been read to its end. */
    void read() {
        unreadSinceMillis = NONE;
    }

    OptionalLong oldestMillis() {
        return LongStream.of(untakenSinceMillis, unreadSinceMillis)
                .filter(time -> time != NONE)
                .min();
    }
}
