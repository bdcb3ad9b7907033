package io.rowtail.capture;

import java.util.UUID;

/**
 * What the events of one commit, catch-up or snapshot have in common.
 *
 * @param store the identity of the store that numbered it
 * @param number rises along the stream, with gaps where commits yield no event
 * @param seenAtMillis when Rowtail first saw it, since the epoch; SQLite records no time
 * @param salt1 the first salt of the log that held the commit, unsigned
 * @param salt2 its second salt, unsigned
 * @param frame the commit's frame in that log
 */
public record Transaction(UUID store, long number, Kind kind, long seenAtMillis, long salt1, long salt2, long frame) {
    public enum Kind {
        /** One commit of the application. */
        COMMIT,
        /** The net effect of commits that SQLite discarded before Rowtail could copy them. */
        CATCH_UP,
        /** Each table's definition as a creation, and its rows as inserts. */
        SNAPSHOT,
        /** One chunk of a snapshot that is interleaved with the commits. Only the connector's streams have them. */
        INCREMENTAL;

        public boolean isSnapshot() {
            return this == SNAPSHOT || this == INCREMENTAL;
        }
    }
}
