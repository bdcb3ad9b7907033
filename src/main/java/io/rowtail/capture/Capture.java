package io.rowtail.capture;

import io.rowtail.NativeSqlite;
import io.rowtail.RowtailException;
import io.rowtail.diff.Row;
import io.rowtail.format.CorruptDatabaseException;
import io.rowtail.store.DirectoryDisk;
import io.rowtail.store.Disk;
import io.rowtail.store.Position;
import io.rowtail.store.Store;
import io.rowtail.store.StoreBusyException;
import io.rowtail.store.StoreLostException;
import io.rowtail.store.TemporaryDisk;
import io.rowtail.wal.LiveDatabase;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Follows a SQLite database in WAL mode that another process writes. Commits are copied into a store in the background,
 * whether or not anyone polls, and stay there until they are acknowledged.
 *
 * <p>{@link #poll}, {@link #sample} and {@link #close} are for one thread at a time; the rest is thread-safe. Nothing
 * else in this process may open the database's files meanwhile: closing them would drop the locks.
 */
public final class Capture implements AutoCloseable {
    private static final long TURN_NANOS = 20_000_000;
    private static final String NOTE = "note.";

    private final Disk disk;
    private final Store store;
    private final Runnable listener;
    private final Jobs jobs = new Jobs(this::fail);
    private final Semaphore signal = new Semaphore(0);
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
    private final Recorder recorder;
    private final Acknowledgements acknowledgements;
    private final Feed feed;
    private Jobs.@Nullable Job recovery;
    private boolean closed;

    private Capture(Disk disk, Resumption start, CaptureOptions options) {
        this.disk = disk;
        store = start.store();
        listener = options.wakeUp;
        acknowledgements = new Acknowledgements(store, options, jobs, start.from());
        recorder = new Recorder(store, jobs, acknowledgements, options.warnings, this::wakeUp);
        feed = new Feed(store, options, acknowledgements, start.from());
    }

    /**
     * Checks the database, locks the store and starts following. It does not wait for the first copy or a catch-up.
     *
     * @throws StoreBusyException if another capture has the store
     * @throws StoreLostException if the stream cannot go on from where it was
     * @throws RowtailException if the database or the store's directory cannot be used
     */
    public static Capture open(Path database, CaptureOptions options) {
        CaptureOptions settings = options.copy();
        LiveDatabase live = LiveDatabase.open(database);
        Disk disk = null;
        Store store = null;
        try {
            try {
                NativeSqlite.load();
                disk = settings.store == null ? new TemporaryDisk() : new DirectoryDisk(settings.store);
                Resumption start = Resumption.find(disk, live.path(), settings);
                store = start.store();
                Capture capture = new Capture(disk, start, settings);
                capture.recorder.start(live);
                capture.wakeUp();
                return capture;
            } catch (IOException | RuntimeException e) {
                try (live;
                        Disk unlocked = disk;
                        Store unused = store) {
                    throw e;
                }
            }
        } catch (IOException e) {
            throw Store.failure(settings.store == null ? "in the temporary directory" : settings.store, e);
        }
    }

    /**
     * The next events: at most {@code maxEvents} and a few MiB, which may span or split transactions. Returns as soon as
     * there are any, and otherwise about 20 ms after the timeout at the latest.
     *
     * @throws RowtailException after all events before the failure have been returned; close, and open again
     */
    public List<Event> poll(int maxEvents, Duration timeout) throws InterruptedException {
        if (closed || maxEvents < 1) {
            throw new IllegalStateException(closed ? "The capture is closed." : "maxEvents must be at least 1.");
        }
        long start = System.nanoTime();
        long limit = TimeUnit.NANOSECONDS.convert(timeout);
        while (true) {
            RuntimeException failed = failure.get();
            if (failed != null) {
                throw failed;
            }
            signal.drainPermits();
            List<Event> events = work(maxEvents);
            if (!events.isEmpty()) {
                return events;
            }
            long left = limit - (System.nanoTime() - start);
            if (failure.get() == null && (left <= 0 || !signal.tryAcquire(left, TimeUnit.NANOSECONDS))) {
                return events;
            }
        }
    }

    private List<Event> work(int maxEvents) {
        try {
            if (feed.fill(maxEvents, System.nanoTime() + TURN_NANOS)) {
                wakeUp();
            }
            return feed.take();
        } catch (CorruptDatabaseException e) {
            recovery = feed.recovery();
            String remedy = recovery != null
                    ? "%s If it is sound already, the store %s has the damaged version; delete that and start afresh."
                    : "%s The store %s has that version too, so then delete it and start afresh.";
            fail(new RowtailException(remedy.formatted(e.getMessage(), store.name()), e));
        } catch (IOException | RuntimeException e) {
            fail(e);
        }
        return feed.salvage();
    }

    /**
     * Says that all events up to a position are safe, so that the store can let go of them. It does not wait for the
     * disk. Older positions, and those of other stores, are ignored.
     */
    public void acknowledge(Position position) {
        acknowledgements.acknowledge(position);
    }

    public Status status() {
        return recorder.status(feed.progress());
    }

    /** Up to {@code limit} rows, spread over a captured table as far as it has been polled; none if it is gone. */
    public List<Row> sample(String table, int limit) {
        return feed.sample(table, limit);
    }

    /** The caller's own notes in the store, such as the types that it chose for columns. */
    public Map<String, String> notes() {
        Map<String, String> notes = new HashMap<>();
        store.labels().forEach((key, value) -> {
            if (key.startsWith(NOTE)) {
                notes.put(key.substring(NOTE.length()), value);
            }
        });
        return notes;
    }

    /** Adds or replaces notes, durably. */
    public void putNotes(Map<String, String> notes) {
        try {
            store.update(null, labels -> notes.forEach((key, value) -> labels.put(NOTE + key, value)));
        } catch (IOException e) {
            throw store.failure(e);
        }
    }

    private void wakeUp() {
        if (signal.availablePermits() == 0) {
            signal.release();
        }
        listener.run();
    }

    private void fail(Throwable cause) {
        failure.compareAndSet(
                null,
                cause instanceof RuntimeException unchecked
                        ? unchecked
                        : cause instanceof IOException io ? store.failure(io) : new IllegalStateException(cause));
        wakeUp();
    }

    /** Lets go of the database and the store, and saves the last acknowledgement. */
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
            feed.close();
            if (!hadFailed) {
                acknowledgements.save();
                if (recovery != null) {
                    recovery.run();
                }
            }
        } catch (IOException e) {
            throw store.failure(e);
        }
    }
}
