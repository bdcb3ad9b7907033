package io.rowtail.capture.stream;

import io.rowtail.capture.CaptureOptions;
import io.rowtail.schema.Table;
import io.rowtail.store.Cursor;
import io.rowtail.store.Position;
import io.rowtail.store.StoreLostException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link ChangeStream} delivers, and from where on. {@link CaptureOptions} says what each value means.
 *
 * @param wakeUp runs on any thread, and must not block
 */
public record StreamOptions(ChangeFilter filter, Snapshots snapshots, Start start, Runnable wakeUp) {
    public StreamOptions withSnapshot(CaptureOptions.Snapshot when) {
        return new StreamOptions(
                filter,
                new Snapshots(when, snapshots.request, snapshots.requestedTables, snapshots.chunkRows),
                start,
                wakeUp);
    }

    /**
     * When rows are snapshotted. Each new {@code request} asks for the requested tables again.
     *
     * @param chunkRows how many rows an incremental snapshot sends at a time; with 0, a request is served in one piece
     */
    public record Snapshots(
            CaptureOptions.Snapshot when, @Nullable String request, Predicate<Table> requestedTables, int chunkRows) {
        public static final int DEFAULT_CHUNK_ROWS = 4096;

        public Snapshots(CaptureOptions.Snapshot when, @Nullable String request, Predicate<Table> requestedTables) {
            this(when, request, requestedTables, 0);
        }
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
