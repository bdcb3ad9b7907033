package io.rowtail.capture;

/** How the application writes a database, as far as its files and locks show. That decides how it is followed. */
public enum WriteMode {
    /** Every commit arrives singly. */
    WAL,
    /** In WAL mode, with a connection that keeps the wal-index to itself. The commits arrive when that closes. */
    WAL_EXCLUSIVE,
    /** Not in WAL mode. With the default journal every commit arrives singly; without one, changes are found by scans. */
    ROLLBACK,
    /** The rollback journal is kept between transactions, so changes are found by scans. */
    ROLLBACK_REUSED,
    /** Locked exclusively with no journal in sight. It is followed once it commits with one, or when it closes. */
    ROLLBACK_EXCLUSIVE
}
