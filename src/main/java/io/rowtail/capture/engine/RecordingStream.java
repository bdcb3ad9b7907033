package io.rowtail.capture.engine;

import io.rowtail.RowtailException;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.decoding.KeptIndex;
import io.rowtail.capture.decoding.StoreReader;
import io.rowtail.capture.recording.FoldScheduler;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.Lag;
import io.rowtail.capture.stream.SnapshotSignal;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.diff.SpillSpace;
import io.rowtail.format.CorruptDatabaseException;
import io.rowtail.mapping.Survey;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import io.rowtail.store.Cursor;
import io.rowtail.store.Position;
import io.rowtail.store.Store;
import io.rowtail.store.StoreLostException;
import io.rowtail.store.Watermark;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads a {@link Recording} through a cursor: decodes the store, and lets it fold what has been acknowledged. */
final class RecordingStream implements ChangeStream {
    private static final long TURN_NANOS = 20_000_000;

    private final Cursor cursor;
    private final Watermark watermark;
    private final Consumer<@Nullable KeptIndex> onClose;
    private final Recording recording;
    private final Store store;
    private final Runnable wakeUp;
    private final FoldScheduler folds;
    private final StoreReader reader;
    private final AtomicReference<Lag> unread = new AtomicReference<>(Lag.NONE);
    private @Nullable RuntimeException failure;
    private StoreReader.@Nullable Repair repair;
    private boolean closed;

    /**
     * @param index what the cursor's reader before has left, if anything
     * @param onClose takes what this one leaves
     */
    RecordingStream(
            Recording recording,
            Cursor cursor,
            StreamOptions asked,
            Consumer<String> warnings,
            @Nullable KeptIndex index,
            Consumer<@Nullable KeptIndex> onClose) {
        this.recording = recording;
        this.cursor = cursor;
        this.onClose = onClose;
        store = recording.store;
        folds = recording.folds;
        Resumption start = Resumption.find(cursor, asked, warnings);
        StreamOptions options = start.options();
        wakeUp = options.wakeUp();
        cursor.seek(start.from(), options.start().callerKeepsPosition());
        watermark = cursor.watermark();
        Engine engine = recording.engine;
        SpillSpace spill =
                new SpillSpace(store.directory(), recording.storage.diskReserveBytes() / 2, engine.sortBudget());
        Predicate<Table> captures =
                options.filter().tables().and(new UnreadableTables(store.database(), warnings)::remains);
        reader = new StoreReader(
                cursor, index, options, captures, spill, engine.layouts(), engine.timer(), recording::mark);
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
        if (inBackground == null) {
            cursor.checkIsPresent();
        }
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
                    unread.set(
                            new Lag(events.get(events.size() - 1).transaction().seenAtMillis()));
                }
                wakeUp.run();
            } else {
                unread.set(Lag.NONE);
                noteUnread();
            }
            return events;
        } catch (CorruptDatabaseException e) {
            repair = reader.repair().orElse(null);
            String remedy = repair != null
                    ? "%s If it is sound already, the store %s has the damaged version; delete that and start afresh."
                    : "%s The store %s has that version too, so then delete it and start afresh.";
            boolean isKept = recording.storage.directory() != null;
            if (!cursor.name().isEmpty()) {
                remedy =
                        "%s If the stream still fails once the database is sound, start it afresh. Leave the store %s, which others share.";
            }
            fail(isKept ? new RowtailException(remedy.formatted(e.getMessage(), store.name()), e) : e);
        } catch (IOException | RuntimeException e) {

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
    public Lag unread() {
        return Objects.requireNonNull(unread.get());
    }

    /** There is news from the recording. Safe on any thread. */
    void recorded() {
        noteUnread();
        wakeUp.run();
    }

    private void noteUnread() {
        if (cursor.isReady() && store.head().number() > Math.max(cursor.floor(), watermark.decoded())) {
            unread.compareAndSet(Lag.NONE, new Lag(store.head().seenAtMillis()));
        }
    }

    @Override
    public void foldNow() {
        try {
            if (recording.isAtWork()) {
                folds.foldNow();
            }
        } catch (IOException e) {
            throw store.failure(e);
        }
    }

    @Override
    public boolean awaitsEvents() {
        return reader.isWaiting();
    }

    @Override
    public Status status() {
        boolean hasNothing = recording.storage.isRemoved() && !cursor.isReady();
        return hasNothing ? Status.UNREAD : recording.status(cursor).withProgressOf(reader.progress());
    }

    @Override
    public Survey survey(Survey questions, List<Path> others) {
        reader.forEachRow(questions.table(), questions.reader());
        return LiveRows.survey(questions, others, new Selection(Map.of()));
    }

    @Override
    public Set<String> unhiddenColumns(String table) {
        return reader.unhiddenColumns(table);
    }

    @Override
    public Map<String, String> notes() {
        return StoreNotes.among(cursor.labels());
    }

    @Override
    public void putNotes(Map<String, String> notes) {
        cursor.relabel(labels -> labels.putAll(asLabels(notes)));
    }

    @Override
    public void signal(SnapshotSignal signal, Map<String, String> notes) {
        try {
            reader.signal(signal, asLabels(notes));
            wakeUp.run();
        } catch (RowtailException e) {
            fail(e); // The reader has the signal, and the cursor has not.
            throw e;
        }
    }

    private static Map<String, String> asLabels(Map<String, String> notes) {
        return notes.entrySet().stream()
                .collect(Collectors.toMap(note -> StoreNotes.PREFIX + note.getKey(), Map.Entry::getValue));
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
        recording.remove(this);
        KeptIndex index = null;
        try {
            index = reader.close();
            if (recording.failure() == null && !cursor.isGone()) {
                cursor.save();
                if (failure instanceof StoreLostException) {
                    store.markDamaged();
                    repair = store.cursors().areSeveral() ? null : () -> {}; // So that the files can be put back.
                }
                if (repair != null) {
                    recording.repair(cursor, repair);
                }
            }
        } catch (IOException e) {
            throw store.failure(e);
        } finally {
            onClose.accept(failure == null ? index : null);
        }
    }
}
