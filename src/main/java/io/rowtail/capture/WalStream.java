package io.rowtail.capture;

import io.rowtail.RowtailException;
import io.rowtail.capture.decoding.StoreReader;
import io.rowtail.capture.recording.FoldScheduler;
import io.rowtail.diff.Row;
import io.rowtail.diff.SpillSpace;
import io.rowtail.format.CorruptDatabaseException;
import io.rowtail.schema.Table;
import io.rowtail.store.Position;
import io.rowtail.store.Store;
import io.rowtail.store.StoreLostException;
import io.rowtail.store.Watermark;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads a {@link WalRecording}: decodes its store, and lets it fold what has been acknowledged. */
final class WalStream implements ChangeStream {
    private static final long TURN_NANOS = 20_000_000;
    private static final long NOTHING_UNREAD = -1;

    final Watermark watermark;
    private final WalRecording recording;
    private final Store store;
    private final Runnable wakeUp;
    private final FoldScheduler folds;
    private final StoreReader reader;
    private final AtomicLong unreadSinceMillis = new AtomicLong(NOTHING_UNREAD);
    private @Nullable RuntimeException failure;
    private Optional<StoreReader.Repair> repair = Optional.empty();
    private boolean storeIsUnsound;
    private boolean closed;

    WalStream(WalRecording recording, Resumption start) {
        this.recording = recording;
        store = recording.store;
        folds = recording.folds;
        StreamOptions options = start.options();
        wakeUp = options.wakeUp();
        watermark = new Watermark(store.id(), start.from());
        folds.follow(watermark, options.start().callerKeepsPosition());
        Engine engine = recording.engine;
        SpillSpace spill =
                new SpillSpace(store.directory(), recording.storage.diskReserveBytes() / 2, engine.sortBudget());
        Predicate<Table> captures = options.filter()
                .tables()
                .and(new UnreadableTables(store.database(), recording.storage.warnings())::remains);
        reader = new StoreReader(store, options, captures, watermark, spill, engine.layouts(), engine.timer());
    }

    @Override
    public List<Event> poll(int maxEvents) {
        if (closed || maxEvents < 1) {
            throw new IllegalStateException(closed ? "The capture is closed." : "maxEvents must be at least 1.");
        }
        Throwable inBackground = recording.failure();
        if (failure == null && inBackground != null) {
            fail(inBackground);
        }
        List<Event> events = failure == null ? decode(maxEvents) : List.of();
        RuntimeException failed = failure;
        if (failed != null && events.isEmpty()) {
            throw failed;
        }
        return events;
    }

    private List<Event> decode(int maxEvents) {
        try {
            long decoded = watermark.decoded();
            boolean hasMore = reader.fill(maxEvents, System.nanoTime() + TURN_NANOS);
            if (watermark.decoded() != decoded) {
                folds.queueUpkeep();
            }
            List<Event> events = reader.take(maxEvents);
            if (hasMore) {
                if (!events.isEmpty()) {
                    unreadSinceMillis.set(
                            events.get(events.size() - 1).transaction().seenAtMillis());
                }
                wakeUp.run();
            } else {
                unreadSinceMillis.set(NOTHING_UNREAD);
                noteUnread();
            }
            return events;
        } catch (CorruptDatabaseException e) {
            storeIsUnsound = true;
            repair = reader.repair();
            String remedy = repair.isPresent()
                    ? "%s If it is sound already, the store %s has the damaged version; delete that and start afresh."
                    : "%s The store %s has that version too, so then delete it and start afresh.";
            boolean isKept = recording.storage.directory() != null;
            fail(isKept ? new RowtailException(remedy.formatted(e.getMessage(), store.name()), e) : e);
        } catch (IOException | RuntimeException e) {
            storeIsUnsound = e instanceof StoreLostException;
            fail(e);
        }
        return reader.salvage();
    }

    /** Safe on any thread. */
    @Override
    public void acknowledge(Position position) {
        if (watermark.acknowledge(position)) {
            folds.queueUpkeep();
        }
    }

    @Override
    public void skipTo(Position position) {
        if (watermark.skipTo(position)) {
            folds.queueUpkeep();
        }
    }

    @Override
    public OptionalLong oldestUnreadMillis() {
        long since = unreadSinceMillis.get();
        return since == NOTHING_UNREAD ? OptionalLong.empty() : OptionalLong.of(since);
    }

    /** There is news from the recording. Safe on any thread. */
    void recorded() {
        noteUnread();
        wakeUp.run();
    }

    private void noteUnread() {
        if (store.isReady() && store.head().number() > watermark.decoded()) {
            unreadSinceMillis.compareAndSet(NOTHING_UNREAD, store.head().seenAtMillis());
        }
    }

    @Override
    public boolean awaitsEvents() {
        return reader.isWaiting();
    }

    @Override
    public StreamProgress progress() {
        return reader.progress();
    }

    @Override
    public Optional<Status> recording() {
        return Optional.of(recording.status(progress()));
    }

    @Override
    public List<Row> sample(String table, int limit) {
        return reader.sample(table, limit);
    }

    @Override
    public Map<String, String> notes() {
        return StoreNotes.among(store.labels());
    }

    @Override
    public void putNotes(Map<String, String> notes) {
        try {
            store.update(null, labels -> notes.forEach((key, value) -> labels.put(StoreNotes.PREFIX + key, value)));
        } catch (IOException e) {
            throw store.failure(e);
        }
    }

    private void fail(Throwable cause) {
        failure = cause instanceof RuntimeException unchecked
                ? unchecked
                : cause instanceof IOException io ? store.failure(io) : new IllegalStateException(cause);
        wakeUp.run();
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        recording.readerClosed();
        try {
            reader.close();
            if (recording.failure() == null) {
                store.update(watermark.acknowledged(), labels -> {});
                store.noteDelivered(watermark.releasable(watermark.acknowledged()));
            }
        } catch (IOException e) {
            throw store.failure(e);
        } finally {
            if (storeIsUnsound) {
                recording.close(repair);
            }
        }
    }
}
