package io.rowtail.capture;

import java.util.List;

/**
 * How far a {@link ChangeStream} has been polled.
 *
 * @param tables the captured tables
 * @param snapshotPending whether snapshot events may still be to come
 * @param snapshotTablesLeft how many tables the running snapshot has not finished
 */
public record StreamProgress(List<String> tables, boolean snapshotPending, int snapshotTablesLeft) {
    public static StreamProgress of(Status status) {
        return new StreamProgress(status.tables(), status.snapshotPending(), status.snapshotTablesLeft());
    }

    /** The status, with this progress in place of its own. */
    public Status in(Status status) {
        return new Status(
                status.state(),
                status.problem(),
                status.scannedBytes(),
                status.databaseBytes(),
                status.journalBytes(),
                status.walBytes(),
                tables,
                snapshotPending,
                snapshotTablesLeft);
    }
}
