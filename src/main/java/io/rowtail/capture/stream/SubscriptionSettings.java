package io.rowtail.capture.stream;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.stream.ChangeFilter.Purpose;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.RowChange.Operation;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.Selection;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a stream delivers and within which limits it is recorded, as data that can be sent to an agent and stored there.
 * Each field has the name and the default of the agent's API.
 */
public final class SubscriptionSettings {
    /** The settings that {@link io.rowtail.selection.Selection} reads, and no others. */
    public Map<String, String> selection = Map.of();

    private boolean requestHasSelection;

    @JsonSetter(nulls = Nulls.SKIP)
    public Snapshot snapshot = Snapshot.INITIAL;

    /** Each new text snapshots the {@link #snapshotTables} again. */
    public @Nullable String snapshotRequest;

    /** Patterns; all tables if there are none. */
    @JsonSetter(nulls = Nulls.SKIP)
    public String snapshotTables = "";

    /** See {@link StreamOptions.Snapshots#chunkRows}. */
    public int snapshotChunkRows;

    @JsonSetter(nulls = Nulls.SKIP)
    public Set<Operation> skippedOperations = Set.of();

    @JsonSetter(nulls = Nulls.SKIP)
    public boolean schemaChanges = true;

    /** See {@link ChangeFilter}. */
    @JsonSetter(nulls = Nulls.SKIP)
    public Purpose purpose = Purpose.ROWS;

    public boolean announcesSnapshots;

    /** The agent's own limits apply where they are stricter. */
    @JsonSetter(nulls = Nulls.SKIP)
    public long journalMaxBytes = Long.MAX_VALUE;

    public long diskReserveBytes;
    public boolean keepOpen;

    /** Whether to keep a {@code PresenceMark} beside the database. */
    public boolean noticesRemoval;

    /** Whether the database has been removed, so that the stream only deletes the rows that it has sent. */
    public boolean removed;

    /** Whether the agent drops it after a minute without a request. */
    public boolean temporary;

    /** What reads it, for people: a connector, a replica, or any other text. The status shows it. */
    public @Nullable String feeds;

    /** Any text for the reader itself, which it finds in the status. */
    public @Nullable String memo;

    @JsonSetter(value = "selection", nulls = Nulls.SKIP)
    void readSelection(Map<String, String> given) {
        selection = given;
        requestHasSelection = true;
    }

    /** These settings of a request, with the former selection if it gives none. Only a selection lifts a selection. */
    public SubscriptionSettings replacing(SubscriptionSettings former) {
        if (!requestHasSelection) {
            selection = former.selection;
        }
        return this;
    }

    /**
     * The same in the engine's terms, wherever that runs.
     *
     * @param chosen {@link #selection}, with its contract and under whatever else is hidden
     */
    public StreamOptions toOptions(Selection chosen, StreamOptions.Start start, Runnable wakeUp) {
        NamePatterns requested = NamePatterns.parse(snapshotTables);
        return new StreamOptions(
                new ChangeFilter(
                        ChangeFilter.of(chosen, purpose).tables(),
                        change -> change instanceof RowChange row
                                ? !skippedOperations.contains(row.operation())
                                : schemaChanges,
                        removed ? chosen.withoutRows() : chosen,
                        purpose,
                        announcesSnapshots),
                new StreamOptions.Snapshots(
                        snapshot,
                        snapshotRequest,
                        table -> requested.isEmpty() || requested.matches(table.name()),
                        snapshotChunkRows),
                start,
                wakeUp);
    }
}
