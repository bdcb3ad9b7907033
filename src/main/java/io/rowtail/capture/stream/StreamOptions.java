package io.rowtail.capture.stream;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.stream.ChangeFilter.Purpose;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.RowChange.Operation;
import io.rowtail.schema.Table;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.Selection;
import io.rowtail.store.Cursor;
import io.rowtail.store.Position;
import io.rowtail.store.StoreLostException;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link ChangeStream} delivers, from where on, and within which limits it is recorded. The public fields go to an
 * agent as JSON and are stored there, so each has the name and the default of the agent's API. The rest stays in this
 * process, and is added to a copy: the start by {@link #from}, and where the stream is decoded the filter by {@link #under}.
 */
public final class StreamOptions implements Cloneable {
    public static final int DEFAULT_CHUNK_ROWS = 4096;

    /** The settings that {@link io.rowtail.selection.Selection} reads, and no others. */
    public Map<String, String> selection = Map.of();

    @JsonSetter(nulls = Nulls.SKIP)
    public Snapshot snapshot = Snapshot.INITIAL;

    /** Each new text snapshots the {@link #snapshotTables} again. */
    public @Nullable String snapshotRequest;

    /** Patterns; all tables if there are none. */
    @JsonSetter(nulls = Nulls.SKIP)
    public String snapshotTables = "";

    /** How many rows an incremental snapshot sends at a time. With 0, a request is served in one piece. */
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

    private boolean requestHasSelection;
    private Start start = Start.WHERE_ACKNOWLEDGED;
    private Runnable wakeUp = () -> {};
    private @Nullable ChangeFilter filter;
    private Predicate<Table> requestedTables = table -> false;

    @JsonSetter(value = "selection", nulls = Nulls.SKIP)
    void readSelection(Map<String, String> given) {
        selection = given;
        requestHasSelection = true;
    }

    /** These settings of a request, with the former selection if it gives none. Only a selection lifts a selection. */
    public StreamOptions replacing(StreamOptions former) {
        if (!requestHasSelection) {
            selection = former.selection;
        }
        return this;
    }

    /** The listener runs on any thread whenever the stream has something to poll, and must not block. */
    public StreamOptions from(Start where, Runnable listener) {
        StreamOptions copy = copy();
        copy.start = where;
        copy.wakeUp = listener;
        return copy;
    }

    /** Takes the {@link #selection} with its contract and under whatever else is hidden. */
    public StreamOptions under(Selection chosen) {
        NamePatterns requested = NamePatterns.parse(snapshotTables);
        return filtered(
                new ChangeFilter(
                        ChangeFilter.of(chosen, purpose).tables(),
                        change -> change instanceof RowChange row
                                ? !skippedOperations.contains(row.operation())
                                : schemaChanges,
                        removed ? chosen.withoutRows() : chosen,
                        purpose,
                        announcesSnapshots),
                table -> requested.isEmpty() || requested.matches(table.name()));
    }

    /** In place of {@link #under}, for a reader in this process that chooses with code and not with the fields. */
    public StreamOptions filtered(ChangeFilter chosen, Predicate<Table> requested) {
        StreamOptions copy = copy();
        copy.filter = chosen;
        copy.requestedTables = requested;
        return copy;
    }

    public StreamOptions withSnapshot(Snapshot when) {
        StreamOptions copy = copy();
        copy.snapshot = when;
        return copy;
    }

    private StreamOptions copy() {
        try {
            return (StreamOptions) clone();
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }

    public Start start() {
        return start;
    }

    public Runnable wakeUp() {
        return wakeUp;
    }

    /** There is no default, which would hide nothing. */
    public ChangeFilter filter() {
        return Objects.requireNonNull(filter, "The options have no filter yet.");
    }

    /** Those that a new {@link #snapshotRequest} asks for. */
    public Predicate<Table> requestedTables() {
        return requestedTables;
    }

    /** Where to go on: at the position if the caller keeps it, and otherwise at the stream's last acknowledgement. */
    public record Start(
            boolean callerKeepsPosition, @Nullable Position position, Afresh afresh) {
        public static final Start WHERE_ACKNOWLEDGED = new Start(false, null, Afresh.NEVER);

        public boolean lacksPosition() {
            return callerKeepsPosition && position == null;
        }

        public boolean discards(Cursor cursor) {
            return switch (afresh) {
                case NEVER -> false;
                case IF_POSITION_IS_LOST -> lacksPosition() && cursor.acknowledged() != null;
                case ALWAYS -> true;
            };
        }

        /** Throws the loss, unless this start can do with a new stream. */
        public void overcome(StoreLostException lost, Consumer<String> warnings) {
            if (afresh != Afresh.ALWAYS && !lacksPosition()) {
                throw lost;
            }
            warnings.accept(lost.getMessage() + " Starting afresh.");
        }
    }

    /** When to discard what the stream still owes, and begin a new one. */
    public enum Afresh {
        /** A caller that has lost its position gets what is owed, and a snapshot. */
        NEVER,
        /** If the caller has no position, although it has acknowledged one. */
        IF_POSITION_IS_LOST,
        ALWAYS
    }
}
