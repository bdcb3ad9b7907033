package io.rowtail.capture.decoding;

import io.rowtail.capture.stream.SignalJson;
import io.rowtail.capture.stream.SnapshotSignal;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.schema.Table;
import io.rowtail.store.Commit;
import io.rowtail.store.Cursor;
import io.rowtail.support.Sql;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Interleaves snapshots with a stream. While there is one to send, it asks for a marker, sends a {@link Chunk} of that
 * marker's version, and asks again. The commits that were made meanwhile lie before the next marker, so a commit waits for
 * one chunk at most, and no row is older than an event before it.
 *
 * <p>A chunk is saved among the cursor's labels, together with the queue that it leaves, before any of its events.
 */
final class IncrementalSnapshots {
    private static final System.Logger LOG = System.getLogger(IncrementalSnapshots.class.getName());
    /** With the number of a marker. */
    private static final String CHUNK = "chunk.";

    private static final int MAX_QUEUE_LENGTH = 8 << 20;
    private static final long NOT_ASKED = Long.MAX_VALUE;

    private final Cursor cursor;
    private final int chunkRows;
    private final Runnable askForMarker;
    private final SnapshotQueue queue;
    private boolean isDue;
    private boolean hasMoved;
    /** The head when a marker was last asked for. No reader has been past the markers after it. */
    private long askedAfter = NOT_ASKED;

    private long lastChunk;

    IncrementalSnapshots(Cursor cursor, int chunkRows, Runnable askForMarker) {
        this.cursor = cursor;
        this.chunkRows = chunkRows > 0 ? chunkRows : StreamOptions.DEFAULT_CHUNK_ROWS;
        this.askForMarker = askForMarker;
        String saved = cursor.labels().get(SnapshotSignal.QUEUE_LABEL);
        queue = saved == null ? new SnapshotQueue() : SignalJson.read(saved, SnapshotQueue.class);
        lastChunk = chunks(cursor.labels()).reduce(-1L, Math::max);
        noteDue();
    }

    /** Takes a signal, and saves these labels with it. */
    void signal(SnapshotSignal signal, Map<String, String> labels) {
        int length =
                cursor.labels().getOrDefault(SnapshotSignal.QUEUE_LABEL, "").length();
        if (length > (signal.type() == SnapshotSignal.Type.EXECUTE ? MAX_QUEUE_LENGTH : 2 * MAX_QUEUE_LENGTH)) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    () -> "%s: Skipping the signal %s, as 8 MiB of signals are waiting. Send it again later."
                            .formatted(cursor.store().database(), signal.id()));
        } else {
            queue.signals.add(signal);
        }
        save(labels);
    }

    /**
     * Starts a pass over some tables, and saves these labels with it.
     *
     * @param isOwed whether it is the stream's own, which goes ahead of the others
     */
    void start(String id, List<String> tables, boolean isOwed, Map<String, String> labels) {
        queue.add(SnapshotSignal.execute(id), tables, isOwed);
        save(labels);
    }

    /** Whether an owed pass has rows to send in this transaction or a later one. */
    boolean owes(String id, long transaction) {
        return queue.passes.stream()
                        .anyMatch(pass -> pass.isOwed && pass.signal.id().equals(id))
                || chunks(cursor.labels())
                        .filter(marker -> marker >= transaction)
                        .flatMap(marker -> saved(marker).stream())
                        .anyMatch(chunk ->
                                chunk.rows() != null && id.equals(chunk.rows().owed()));
    }

    /** Whether chunks may follow this transaction. */
    boolean isPendingAfter(long transaction) {
        return !queue.isEmpty() || lastChunk > transaction;
    }

    /** Call it between transactions. */
    void askIfDue() {
        if (isDue && askedAfter == NOT_ASKED) {
            askedAfter = cursor.store().head().number();
            askForMarker.run();
        }
    }

    /** The marker that was asked for may have been put to another use. */
    void askAgain() {
        askedAfter = NOT_ASKED;
    }

    /** The chunk that a marker has, or is now given. */
    Optional<Chunk> at(Commit marker, ChunkReader reader) {
        if (marker.number() <= askedAfter) {
            return saved(marker.number());
        }
        askedAfter = NOT_ASKED;
        Chunk chunk = reader.cut(queue, chunkRows);
        lastChunk = marker.number();
        save(Map.of(CHUNK + lastChunk, SignalJson.write(chunk)));
        return Optional.of(chunk);
    }

    /** A row has kept its key, and got another rowid. */
    void renumbered(Table table, long from, long to) {
        for (SnapshotQueue.Pass pass : queue.passes) {
            TableProgress progress = pass.progress;
            if (progress != null
                    && progress.order().startsWith(table.kind() + " ")
                    && Sql.foldCase(pass.left.get(0)).equals(Sql.foldCase(table.name()))) {
                pass.progress = progress.following(from, to);
                hasMoved |= !progress.equals(pass.progress);
            }
        }
    }

    /** Call it before a transaction counts as decoded. */
    void endTransaction() {
        if (hasMoved) {
            save(Map.of());
        }
    }

    private Optional<Chunk> saved(long marker) {
        return Optional.ofNullable(cursor.labels().get(CHUNK + marker)).map(json -> SignalJson.read(json, Chunk.class));
    }

    private void save(Map<String, String> more) {
        long released = cursor.released();
        cursor.relabel(labels -> {
            chunks(labels).filter(marker -> marker <= released).toList().forEach(old -> labels.remove(CHUNK + old));
            labels.putAll(more);
            labels.compute(SnapshotSignal.QUEUE_LABEL, (key, old) -> queue.isEmpty() ? null : SignalJson.write(queue));
        });
        hasMoved = false;
        noteDue();
    }

    private void noteDue() {
        isDue = !queue.signals.isEmpty() || queue.current().isPresent();
    }

    private static Stream<Long> chunks(Map<String, String> labels) {
        return labels.keySet().stream()
                .filter(key -> key.startsWith(CHUNK))
                .map(key -> Long.valueOf(key.substring(CHUNK.length())));
    }
}
