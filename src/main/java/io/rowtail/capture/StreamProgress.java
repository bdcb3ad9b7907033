package io.rowtail.capture;

import java.util.List;
import java.util.Map;

/**
 * How far a {@link ChangeStream} has been polled.
 *
 * @param tables the captured tables
 * @param snapshotPending whether snapshot events may still be to come
 * @param snapshotTablesLeft how many tables the running snapshot has not finished
 * @param withheld see {@link Status}
 */
public record StreamProgress(
        List<String> tables, boolean snapshotPending, int snapshotTablesLeft, Map<String, String> withheld) {
    public static StreamProgress of(Status status) {
        return new StreamProgress(
                status.tables(), status.snapshotPending(), status.snapshotTablesLeft(), status.withheld());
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
                snapshotTablesLeft,
                withheld);
    }
}
