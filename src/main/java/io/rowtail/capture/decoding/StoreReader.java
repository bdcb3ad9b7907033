package io.rowtail.capture.decoding;

import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.Transaction;
import io.rowtail.capture.stream.SnapshotSignal;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.diff.Row;
import io.rowtail.diff.SpillSpace;
import io.rowtail.format.WalPosition;
import io.rowtail.schema.LayoutCache;
import io.rowtail.schema.Table;
import io.rowtail.store.Commit;
import io.rowtail.store.Cursor;
import io.rowtail.store.Position;
import io.rowtail.store.Store;
import io.rowtail.store.StoreLostException;
import io.rowtail.store.Watermark;
import io.rowtail.support.Scheduler;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads a store as events: waits for its first copy, seeks the place where the stream resumes, and decodes from there.
 * It belongs to the thread that polls, but for {@link #progress}.
 */
public final class StoreReader {
    /** What to do to the store as it closes. */
    public interface Repair {
        void run() throws IOException;
    }

    /**
     * What the decoder works with.
     *
     * @param captures which tables of a version are decoded
     * @param from null to start at the cursor's floor
     * @param headAtStart markers up to here are from earlier runs, and would give a new snapshot stale rows
     */
    record Context(
            Cursor cursor,
            StreamOptions options,
            Predicate<Table> captures,
            Watermark watermark,
            SpillSpace spill,
            LayoutCache layouts,
            Scheduler timer,
            IncrementalSnapshots incremental,
            @Nullable Position from,
            long headAtStart) {
        Store store() {
            return cursor.store();
        }

        /** The position at which the stream resumes, if that lies in this commit. */
        @Nullable
        Position resumePointIn(Commit commit) {
            if (from == null || from.transaction() != commit.number()) {
                return null;
            }
            WalPosition log = commit.log();
            if (from.salt1() != log.salt1() || from.salt2() != log.salt2() || from.frame() != log.frame()) {
                throw new StoreLostException(
                        store().name(),
                        "has another transaction %d than the position names".formatted(commit.number()));
            }
            return from;
        }

        Transaction describe(Commit commit, Transaction.Kind kind) {
            WalPosition log = commit.log();
            return new Transaction(
                    cursor.id(), commit.number(), kind, commit.seenAtMillis(), log.salt1(), log.salt2(), log.frame());
        }
    }

    private final Context context;
    private final EventAssembler events;

    /** Null until the cursor is ready. */
    private @Nullable CommitDecoder decoder;

    private @Nullable KeptIndex index;
    private volatile Status progress = Status.UNREAD.withProgress(List.of(), true, 0, Map.of());

    /**
     * Starts where the cursor's watermark is.
     *
     * @param captures which tables of a version to decode
     */
    public StoreReader(
            Cursor cursor,
            @Nullable KeptIndex index,
            StreamOptions options,
            Predicate<Table> captures,
            SpillSpace spill,
            LayoutCache layouts,
            Scheduler timer,
            Runnable askForMarker) {
        this.index = index;
        Store store = cursor.store();
        Watermark watermark = cursor.watermark();
        HidingLabels.establish(cursor, options.filter().selection());
        long head = store.isReady() ? store.head().number() : -1;
        IncrementalSnapshots incremental = new IncrementalSnapshots(cursor, options.snapshotChunkRows, askForMarker);
        context = new Context(
                cursor,
                options,
                captures,
                watermark,
                spill,
                layouts,
                timer,
                incremental,
                watermark.acknowledged(),
                head);
        events = new EventAssembler(options.filter());
    }

    /** Works until the batch is full or the time is up. Returns false if it stopped because nothing is left. */
    public boolean fill(int maxEvents, long deadlineNanos) throws IOException {
        if (decoder == null) {
            Cursor cursor = context.cursor;
            if (!cursor.isReady()) {
                return false;
            }
            long delivered = Math.max(cursor.floor(), context.from == null ? -1 : context.from.lastWhole());
            decoder = new CommitDecoder(
                    context, cursor.store().replay(Rebuilds.lastCommit(cursor, delivered)), events, index);
            index = null;
        }
        boolean more = decoder.fill(maxEvents, deadlineNanos);
        progress = decoder.progress().withSkipped(events.skipped());
        return more;
    }

    /** Saves the labels with it. */
    public void signal(SnapshotSignal signal, Map<String, String> labels) {
        context.incremental.signal(signal, labels);
    }

    /** Whether commits are held back, until it is known if they rebuild a table. A wake-up follows. */
    public boolean isWaiting() {
        return decoder != null && decoder.isWaiting();
    }

    public List<Event> take(int maxEvents) {
        List<Event> taken = events.take(maxEvents);
        events.park(context.spill);
        return taken;
    }

    /** The events that were decoded before a failure. */
    public List<Event> salvage() {
        events.release();
        return events.take(Integer.MAX_VALUE);
    }

    /**
     * Keeps a corrupt version from blocking the stream once the database is repaired, which is possible if none of its
     * events has left. Empty if only starting afresh will help.
     */
    public Optional<Repair> repair() {
        Store store = context.store();
        Optional<Commit> last = decoder != null ? decoder.lastSound() : Optional.empty();
        long sound = last.map(Commit::number).orElse(context.cursor.floor());
        if ((context.from != null && context.from.transaction() > sound)
                || (decoder != null && !decoder.canRepeatAfter(sound))) {
            return Optional.empty();
        }
        if (last.isPresent()) {
            return Optional.of(() -> store.rollBack(last.get()));
        }
        boolean isFirstCopy = sound == 0 && context.cursor.acknowledged() == null;
        return isFirstCopy && context.options.snapshot != CaptureOptions.Snapshot.NEVER
                ? Optional.of(store::discard)
                : Optional.empty();
    }

    public Status progress() {
        return progress;
    }

    /** Passes on a table's rows as far as it has been decoded, hidden columns and all. */
    public void forEachRow(String table, Consumer<Row> rows) {
        if (decoder != null) {
            decoder.forEachRow(table, rows);
        }
    }

    public Set<String> unhiddenColumns(String table) {
        return decoder != null ? decoder.unhiddenColumns(table) : Set.of();
    }

    /** Returns what the next reader can use. */
    public @Nullable KeptIndex close() {
        events.close();
        if (decoder != null) {
            decoder.close();
            return decoder.keepIndex();
        }
        return index;
    }
}
