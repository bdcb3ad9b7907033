package io.rowtail.capture.decoding;

import io.rowtail.Scheduler;
import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.Event;
import io.rowtail.capture.StreamOptions;
import io.rowtail.capture.StreamProgress;
import io.rowtail.diff.Row;
import io.rowtail.diff.SpillSpace;
import io.rowtail.schema.LayoutCache;
import io.rowtail.schema.Table;
import io.rowtail.store.Commit;
import io.rowtail.store.Position;
import io.rowtail.store.Replay;
import io.rowtail.store.Store;
import io.rowtail.store.Watermark;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

    sealed interface Phase permits AwaitingCopy, Seeking, CommitDecoder {}

    private record AwaitingCopy() implements Phase {}

    private record Seeking(Replay replay) implements Phase {}

    /**
     * What holds in every phase.
     *
     * @param captures which tables of a version are decoded
     * @param from null to start at the store's base
     * @param headAtStart markers up to here are from earlier runs, and would give a new snapshot stale rows
     */
    record Context(
            Store store,
            StreamOptions options,
            Predicate<Table> captures,
            Watermark watermark,
            SpillSpace spill,
            LayoutCache layouts,
            Scheduler timer,
            @Nullable Position from,
            long headAtStart) {}

    private final Context context;
    private final EventAssembler events;
    private Phase phase = new AwaitingCopy();
    private volatile StreamProgress progress = new StreamProgress(List.of(), true, 0, Map.of());

    /**
     * Starts where the watermark is. Call it before anything is journalled.
     *
     * @param captures which tables of a version to decode
     */
    public StoreReader(
            Store store,
            StreamOptions options,
            Predicate<Table> captures,
            Watermark watermark,
            SpillSpace spill,
            LayoutCache layouts,
            Scheduler timer) {
        HidingLabels.establish(store, options.filter().selection());
        long head = store.isReady() ? store.head().number() : -1;
        context =
                new Context(store, options, captures, watermark, spill, layouts, timer, watermark.acknowledged(), head);
        events = new EventAssembler(options.filter());
    }

    /** Works until the batch is full or the time is up. Returns false if it stopped because nothing is left. */
    public boolean fill(int maxEvents, long deadlineNanos) throws IOException {
        if (phase instanceof AwaitingCopy && context.store.isReady()) {
            phase = new Seeking(context.store.replay());
        }
        if (phase instanceof Seeking seeking) {
            Replay replay = seeking.replay;
            long target =
                    Rebuilds.lastCommit(context.store, Math.max(replay.commit().number(), lastDelivered()));
            while (replay.commit().number() < target) {
                if (!replay.hasNext() || System.nanoTime() - deadlineNanos > 0) {
                    return replay.hasNext();
                }
                replay.advance();
            }
            phase = new CommitDecoder(context, replay, events);
        }
        if (!(phase instanceof CommitDecoder decoder)) {
            return false;
        }
        boolean more = decoder.fill(maxEvents, deadlineNanos);
        progress = decoder.progress();
        return more;
    }

    private long lastDelivered() {
        Position from = context.from;
        return from == null ? -1 : from.transaction() - (from.endsTransaction() ? 0 : 1);
    }

    /** Whether commits are held back, until it is known if they rebuild a table. A wake-up follows. */
    public boolean isWaiting() {
        return phase instanceof CommitDecoder decoder && decoder.isWaiting();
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
        Store store = context.store;
        Optional<Commit> last = phase instanceof CommitDecoder decoder ? decoder.lastSound() : Optional.empty();
        long sound = last.orElseGet(store::base).number();
        if ((context.from != null && context.from.transaction() > sound)
                || (phase instanceof CommitDecoder decoder && !decoder.canRepeatAfter(sound))) {
            return Optional.empty();
        }
        if (last.isPresent()) {
            return Optional.of(() -> store.rollBack(last.get()));
        }
        boolean isFirstCopy = sound == 0 && store.acknowledged() == null;
        return isFirstCopy && context.options.snapshots().when() != CaptureOptions.Snapshot.NEVER
                ? Optional.of(store::discard)
                : Optional.empty();
    }

    public StreamProgress progress() {
        return progress;
    }

    /** Up to {@code limit} rows, spread over a captured table as far as it has been decoded. */
    public List<Row> sample(String table, int limit) {
        return phase instanceof CommitDecoder decoder ? decoder.sample(table, limit) : List.of();
    }

    public void close() {
        events.close();
        if (phase instanceof CommitDecoder decoder) {
            decoder.close();
        }
    }
}
