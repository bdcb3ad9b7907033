package io.rowtail.capture;

import io.rowtail.NativeSqlite;
import io.rowtail.RowtailException;
import io.rowtail.Scheduler;
import io.rowtail.capture.decoding.StoreReader;
import io.rowtail.capture.recording.FoldScheduler;
import io.rowtail.capture.recording.Jobs;
import io.rowtail.capture.recording.Recorder;
import io.rowtail.diff.Row;
import io.rowtail.diff.SpillSpace;
import io.rowtail.format.CorruptDatabaseException;
import io.rowtail.schema.Table;
import io.rowtail.store.DirectoryDisk;
import io.rowtail.store.Disk;
import io.rowtail.store.Position;
import io.rowtail.store.Store;
import io.rowtail.store.TemporaryDisk;
import io.rowtail.store.Watermark;
import io.rowtail.wal.LiveDatabase;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Captures through the write-ahead log: a {@link Recorder} fills a store, and a {@link StoreReader} decodes it. */
public final class WalStream implements ChangeStream {
    private static final System.Logger LOG = System.getLogger(WalStream.class.getName());
    private static final long TURN_NANOS = 20_000_000;

    private final Disk disk;
    private final Store store;
    private final Runnable wakeUp;
    private final Scheduler bulk;
    private final Jobs jobs;
    private final Watermark watermark;
    private final FoldScheduler folds;
    private final Recorder recorder;
    private final StoreReader reader;
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
    private Optional<StoreReader.Repair> repair = Optional.empty();
    private boolean closed;

    private WalStream(Disk disk, Resumption start, StreamOptions options, StoreOptions storage, Engine engine) {
        this.disk = disk;
        store = start.store();
        wakeUp = options.wakeUp();
        bulk = engine.bulk();
        jobs = new Jobs(bulk, engine.sync(), this::failInBackground);
        watermark = new Watermark(store.id(), start.from());
        folds = new FoldScheduler(
                store,
                watermark,
                jobs,
                storage.journalLimitBytes(),
                options.start().callerKeepsPosition(),
                storage.warnings());
        recorder = new Recorder(store, jobs, folds, storage, wakeUp);
        SpillSpace spill = new SpillSpace(store.directory(), storage.diskReserveBytes() / 2, engine.sortBudget());
        Predicate<Table> captures =
                options.filter().tables().and(new UnreadableTables(store.database(), storage.warnings())::remains);
        reader = new StoreReader(store, options, captures, watermark, spill, engine.layouts());
    }

    /** See {@link Capture#open}. */
    public static WalStream open(Path database, StreamOptions options, StoreOptions storage, Engine engine) {
        Path directory = storage.directory();
        LiveDatabase live = LiveDatabase.open(database);
        Disk disk = null;
        Store store = null;
        try {
            try {
                if (directory == null || !Store.isIn(directory)) {
                    live.checkFollowable(); // A stream that has begun waits until it is.
                }
                NativeSqlite.load();
                disk = directory == null ? new TemporaryDisk() : new DirectoryDisk(directory);
                Resumption start = Resumption.find(disk, live.path(), options.start(), storage, engine.storeMemory());
                store = start.store();
                WalStream stream = new WalStream(disk, start, options, storage, engine);
                stream.recorder.start(live);
                stream.wakeUp.run();
                return stream;
            } catch (IOException | RuntimeException e) {
                try (live;
                        Disk unlocked = disk;
                        Store unused = store) {
                    throw e;
                }
            }
        } catch (IOException e) {
            throw Store.failure(directory == null ? "in the temporary directory" : directory, e);
        }
    }

    @Override
    public List<Event> poll(int maxEvents) {
        if (closed || maxEvents < 1) {
            throw new IllegalStateException(closed ? "The capture is closed." : "maxEvents must be at least 1.");
        }
        List<Event> events = failure.get() == null ? decode(maxEvents) : List.of();
        RuntimeException failed = failure.get();
        if (failed != null && events.isEmpty()) {
            throw failed;
        }
        return events;
    }

    private List<Event> decode(int maxEvents) {
        try {
            long decoded = watermark.decoded();
            if (reader.fill(maxEvents, System.nanoTime() + TURN_NANOS)) {
                wakeUp.run();
            }
            if (watermark.decoded() != decoded) {
                folds.queueUpkeep();
            }
            return reader.take(maxEvents);
        } catch (CorruptDatabaseException e) {
            repair = reader.repair();
            String remedy = repair.isPresent()
                    ? "%s If it is sound already, the store %s has the damaged version; delete that and start afresh."
                    : "%s The store %s has that version too, so then delete it and start afresh.";
            fail(new RowtailException(remedy.formatted(e.getMessage(), store.name()), e));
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
    public StreamProgress progress() {
        return reader.progress();
    }

    @Override
    public Optional<Status> recording() {
        return Optional.of(status());
    }

    Status status() {
        return recorder.status(progress());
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

    /** The next poll throws it. As there may be none, it is logged too, and the database is let go at once. */
    private void failInBackground(Throwable cause) {
        LOG.log(System.Logger.Level.WARNING, () -> "Stopped recording into %s: %s".formatted(store.name(), cause));
        // In a task of its own, since it waits for the job that has failed.
        bulk.schedule(0, () -> {
            jobs.cancel();
            try {
                recorder.close();
            } catch (IOException e) {
                cause.addSuppressed(e);
            }
        });
        fail(cause);
    }

    private void fail(Throwable cause) {
        failure.compareAndSet(
                null,
                cause instanceof RuntimeException unchecked
                        ? unchecked
                        : cause instanceof IOException io ? store.failure(io) : new IllegalStateException(cause));
        wakeUp.run();
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        boolean hadFailed = jobs.cancel();
        try (disk;
                store) {
            recorder.close();
            reader.close();
            if (!hadFailed) {
                store.update(watermark.acknowledged(), labels -> {});
                if (repair.isPresent()) {
                    repair.get().run();
                }
            }
        } catch (IOException e) {
            throw store.failure(e);
        }
    }
}
