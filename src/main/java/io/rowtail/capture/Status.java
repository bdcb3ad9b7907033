package io.rowtail.capture;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a capture is doing.
 *
 * @param problem why it is {@link State#WAITING}
 * @param scannedBytes progress through the database file while copying or catching up
 * @param databaseBytes the size of that file when the scan began
 * @param tables the captured tables, as far as the stream has been polled
 * @param snapshotPending whether snapshot events may still be to come; false only once the store is ready
 * @param snapshotTablesLeft how many tables the running snapshot has not finished
 * @param withheld each column that awaits approval, as {@code table.column}, with the setting that would allow it
 * @param skippedChanges how many changes of rows the stream has left out for their operation, since it was opened
 */
public record Status(
        State state,
        @Nullable String problem,
        long scannedBytes,
        long databaseBytes,
        long journalBytes,
        long walBytes,
        List<String> tables,
        boolean snapshotPending,
        int snapshotTablesLeft,
        Map<String, String> withheld,
        long skippedChanges) {

    /** Of a stream that needs no recording, before it is polled. */
    public static final Status UNREAD = new Status(State.FOLLOWING, null, 0, 0, 0, 0, List.of(), false, 0, Map.of(), 0);

    /** The same recording, polled so far. */
    public Status withProgress(List<String> captured, boolean pending, int tablesLeft, Map<String, String> unapproved) {
        return with(captured, pending, tablesLeft, unapproved, skippedChanges);
    }

    public Status withSkipped(long changes) {
        return with(tables, snapshotPending, snapshotTablesLeft, withheld, changes);
    }

    public Status withProgressOf(Status other) {
        return with(
                other.tables, other.snapshotPending, other.snapshotTablesLeft, other.withheld, other.skippedChanges);
    }

    private Status with(
            List<String> captured, boolean pending, int tablesLeft, Map<String, String> unapproved, long skipped) {
        return new Status(
                state,
                problem,
                scannedBytes,
                databaseBytes,
                journalBytes,
                walBytes,
                captured,
                pending,
                tablesLeft,
                unapproved,
                skipped);
    }

    public enum State {
        /** Making the first copy. */
        COPYING,
        /** Comparing the store with the database after a gap. */
        CATCHING_UP,
        /** Every later commit will be reported. */
        FOLLOWING,
        /** Not attached, because the database is gone or unreadable or the store has no room. It keeps trying. */
        WAITING
    }
}
