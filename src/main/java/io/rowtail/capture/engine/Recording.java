package io.rowtail.capture.engine;

import io.rowtail.RetriableException;
import io.rowtail.capture.Status;
import io.rowtail.capture.decoding.StoreReader;
import io.rowtail.capture.recording.FoldScheduler;
import io.rowtail.capture.recording.Jobs;
import io.rowtail.capture.recording.Recorder;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.live.LiveDatabase;
import io.rowtail.live.OpenFiles;
import io.rowtail.store.Cursor;
import io.rowtail.store.DirectoryDisk;
import io.rowtail.store.Disk;
import io.rowtail.store.Store;
import io.rowtail.store.TemporaryDisk;
import io.rowtail.support.NativeSqlite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Copies a database's commits into a store, whether or not anyone reads them, and wakes the streams of its cursors.
 * Thread-safe, once it has been started.
 */
final class Recording implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Recording.class.getName());

    final Store store;
    final StoreOptions storage;
    final Engine engine;
    final FoldScheduler folds;
    private final Disk disk;
    private final @Nullable Object directoryKey;
    private final Jobs jobs;
    private final @Nullable SharedStores shared;
    private final Set<RecordingStream> readers = ConcurrentHashMap.newKeySet();
    private final Recorder recorder;
    private volatile @Nullable LiveDatabase unstarted;
    private volatile boolean cannotDetach;
    private volatile @Nullable Throwable failure;
    private volatile boolean closed;
    private boolean isReleased;

    private Recording(
            @Nullable LiveDatabase database,
            Disk disk,
            Store store,
            StoreOptions storage,
            Engine engine,
            @Nullable SharedStores shared) {
        this.shared = shared;
        this.disk = disk;
        this.store = store;
        this.storage = storage;
        this.engine = engine;
        unstarted = database;
        directoryKey = fileKey(store.directory());
        jobs = new Jobs(engine.bulk(), engine.sync(), this::fail);
        folds = new FoldScheduler(store, jobs, storage.journalLimitBytes(), storage.warnings(), this::detachCursors);
        recorder = new Recorder(store, jobs, folds, storage, this::recorded);
    }

    /**
     * Checks the database and locks the store; see {@code Capture.open}. Recording begins with {@link #start} or {@link
     * #add}.
     *
     * @param start the first reader's, which says whether a store has to be there, or has to be made anew
     * @param shared null if the store is one cursor's own
     */
    static Recording open(
            Path database,
            StreamOptions.Start start,
            StoreOptions storage,
            Engine engine,
            @Nullable SharedStores shared) {
        Path directory = storage.directory();
        LiveDatabase live = storage.isRemoved() ? null : LiveDatabase.open(database);
        Disk disk = null;
        try {
            try {
                if (live != null && (directory == null || !Store.isIn(directory))) {
                    live.checkIsDatabase(); // A stream that has begun waits until it is.
                }
                NativeSqlite.load();
                disk = directory == null ? new TemporaryDisk() : new DirectoryDisk(directory).tagged();
                Store store = Resumption.openStore(
                        disk,
                        live == null ? database : live.path(),
                        start,
                        storage,
                        engine.storeMemory(),
                        shared != null);
                return new Recording(live, disk, store, storage, engine, shared);
            } catch (IOException | RuntimeException e) {
                try (live;
                        Disk unlocked = disk) {
                    throw e;
                }
            }
        } catch (IOException e) {
            throw Store.failure(directory == null ? "in the temporary directory" : directory, e);
        }
    }

    /** Begins to record, unless it has. It does not wait for the first copy or a catch-up. */
    void start() {
        LiveDatabase database = unstarted;
        unstarted = null;
        if (database != null) {
            recorder.start(database);
        }
    }

    /** Lets go of the database, and keeps the store open. */
    void stop() throws IOException {
        jobs.cancel();
        recorder.close();
    }

    /** Whether it has been started, and has neither failed nor been closed. */
    boolean isAtWork() {
        return !closed
                && failure == null
                && unstarted == null
                && !(storage.isRemoved() && Files.exists(store.database()));
    }

    /** Whether it is at work on the file that the path leads to, and its store is still in place. */
    boolean isAtWorkOn(Path database) {
        return isAtWork()
                && store.database().equals(storage.isRemoved() ? database : OpenFiles.locate(database))
                && Store.isIn(store.directory())
                && Objects.equals(directoryKey, fileKey(store.directory()));
    }

    /** Whether the journal has all that has been committed, but for the last moments. */
    boolean isLevel() {
        return store.isReady() && recorder.lastMarker() >= 0;
    }

    /** Begins a stream in place of any former one: at once if the store is level, and otherwise when it is. */
    Cursor addCursor(String name, @Nullable Cursor former) throws IOException {
        synchronized (store.cursors()) {
            if (closed) {
                throw new RetriableException("The store %s is being closed.".formatted(store.name()));
            }
            Cursor cursor = Resumption.renew(store, name, former);
            placeCursors();
            folds.queueUpkeep();
            return cursor;
        }
    }

    private void placeCursors() throws IOException {
        if (store.cursors().awaitPlace() && isLevel()) {
            store.cursors().place();
            mark(); // For their snapshots.
        }
    }

    void removeCursor(String name) throws IOException {
        store.cursors().remove(name);
        folds.queueUpkeep();
    }

    /** Has the cursor moved to a store of its own soon, if it shares this one. */
    void detach(Cursor cursor) {
        if (store.cursors().areSeveral()) {
            cursor.askToDetach();
            folds.queueUpkeep();
        }
    }

    private void detachCursors() throws IOException {
        List<Cursor> leaving = store.cursors().toDetach();
        if (shared == null || leaving.isEmpty()) {
            return;
        }
        List<String> names = leaving.stream().map(Cursor::name).sorted().toList();
        try {
            shared.detach(store, leaving, jobs::isCancelled);
            cannotDetach = false;
            if (leaving.stream().allMatch(Cursor::isGone)) {
                LOG.log(
                        System.Logger.Level.INFO,
                        () -> "Moved %s from %s to a copy of it".formatted(names, store.name()));
            }
            wakeReaders();
        } catch (IOException e) {
            if (leaving.stream().anyMatch(Cursor::isGone)) {
                throw e; // Only reopening the store tells which it still has.
            }
            if (!cannotDetach) {
                storage.warnings()
                        .accept("Cannot move %s to a copy of %s, and will keep trying: %s"
                                .formatted(names, store.name(), e.getMessage()));
            }
            cannotDetach = true;
        }
    }

    /** Closes the store to repair it. A cursor that shares it gets one of its own instead, and will fail again there. */
    void repair(Cursor cursor, StoreReader.Repair repair) {
        synchronized (store.cursors()) {
            if (store.cursors().areSeveral()) {
                detach(cursor);
                return;
            }
            closed = true;
        }
        close(repair);
    }

    void add(RecordingStream stream) {
        readers.add(stream);
        mark();
        start();
        stream.recorded();
    }

    void remove(RecordingStream stream) {
        readers.remove(stream);
    }

    /** Has a marker journalled soon, after every commit that has been made so far. */
    void mark() {
        if (storage.isRemoved()) {
            jobs.bulk(0, this::markLastVersion);
        } else {
            recorder.mark();
        }
    }

    /** Without a database there is no recorder, and the journal's end is as level as the store will get. */
    private void markLastVersion() throws IOException {
        synchronized (readers) {
            if (store.isReady()) {
                store.mark(store.head().log());
            }
        }
        wakeReaders();
    }

    Backlog backlog(Cursor cursor) {
        return new Backlog(
                cursor.id(),
                store.isReady() ? store.head().number() : -1,
                store.lastChange(),
                recorder.lastMarker(),
                cursor.isReady() ? cursor.released() : -1,
                cursor.watermark().acknowledged());
    }

    /** A cursor that has no place yet is not sure of the next commit. */
    Status status(@Nullable Cursor cursor) {
        return recorder.status(cursor == null || cursor.isReady());
    }

    /** What has ended the work in the background. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    private void wakeReaders() {
        readers.forEach(RecordingStream::recorded);
    }

    private void recorded() {
        if (store.cursors().awaitPlace() && isLevel()) {
            jobs.bulk(0, this::placeCursors);
        }
        wakeReaders();
    }

    /** The next poll throws it. As there may be none, it is logged too, and the database is let go at once. */
    private void fail(Throwable cause) {
        LOG.log(System.Logger.Level.WARNING, () -> "Stopped recording into %s: %s".formatted(store.name(), cause));
        if (failure == null) {
            failure = cause;
        }
        // In a task of its own, since it waits for the job that has failed.
        engine.bulk().schedule(0, () -> {
            jobs.cancel();
            try {
                recorder.close();
            } catch (IOException e) {
                cause.addSuppressed(e);
            }
        });
        wakeReaders();
    }

    private static @Nullable Object fileKey(Path directory) {
        try {
            return Files.readAttributes(directory, BasicFileAttributes.class).fileKey();
        } catch (IOException gone) {
            return null;
        }
    }

    /** Lets go of the database and the store. */
    @Override
    public void close() {
        close(() -> {});
    }

    private synchronized void close(StoreReader.Repair repair) {
        closed = true;
        if (isReleased) {
            return;
        }
        isReleased = true;
        boolean hadFailed = jobs.cancel();
        try (disk;
                store;
                LiveDatabase unused = unstarted) {
            recorder.close();
            if (!hadFailed) {
                repair.run();
            }
        } catch (IOException e) {
            throw store.failure(e);
        }
    }
}
