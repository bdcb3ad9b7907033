package io.rowtail.capture.stream;

import io.rowtail.diff.Change;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * How a snapshot is getting on, in the words of Debezium's notifications. It travels as a row of a table that no database
 * can have, and so keeps its place among the snapshot's rows.
 */
public record SnapshotNotice(String id, Type type, Map<String, String> data) {
    private static final Table TABLE = new Table(
            "sqlite_snapshot_notices",
            List.of(new Column("notice", "TEXT", true, null, 1, false)),
            Table.Kind.WITHOUT_ROWID,
            false,
            "");

    public enum Type {
        STARTED,
        IN_PROGRESS,
        TABLE_SCAN_COMPLETED,
        PAUSED,
        RESUMED,
        ABORTED,
        COMPLETED
    }

    /** How the scan of a table has ended. */
    public enum Outcome {
        SUCCEEDED,
        EMPTY,
        /** The keys that were asked for are not the table's. */
        SKIPPED,
        /** A condition is not valid for the table. */
        SQL_EXCEPTION,
        /** The table is no longer sent. */
        UNKNOWN_SCHEMA
    }

    public static SnapshotNotice of(String id, Type type, List<String> tables) {
        return new SnapshotNotice(
                id, type, tables.isEmpty() ? Map.of() : Map.of("data_collections", String.join(",", tables)));
    }

    public static SnapshotNotice inProgress(String id, List<String> tables, String table) {
        return of(id, Type.IN_PROGRESS, tables).with(Map.of("current_collection_in_progress", table));
    }

    public static SnapshotNotice scanned(String id, List<String> tables, String table, long rows, Outcome outcome) {
        return of(id, Type.TABLE_SCAN_COMPLETED, tables)
                .with(Map.of(
                        "scanned_collection", table,
                        "total_rows_scanned", Long.toString(rows),
                        "status", outcome.name()));
    }

    public SnapshotNotice with(Map<String, String> more) {
        Map<String, String> all = new HashMap<>(data);
        all.putAll(more);
        return new SnapshotNotice(id, type, all);
    }

    public RowChange asChange() {
        return new RowChange(
                null, new Row(TABLE, OptionalLong.empty(), List.of(new Value.Text(SignalJson.write(this)))));
    }

    public static boolean isNotice(Change change) {
        return change.table().name().equals(TABLE.name());
    }

    public static SnapshotNotice in(Change notice) {
        Value.Text json = (Value.Text) ((RowChange) notice).row().values().get(0);
        return SignalJson.read(json.value(), SnapshotNotice.class);
    }
}
