package io.rowtail.capture;

import io.rowtail.NativeSqlite;
import io.rowtail.capture.decoding.StoreReader;
import io.rowtail.capture.recording.FoldScheduler;
import io.rowtail.capture.recording.Jobs;
import io.rowtail.capture.recording.Recorder;
import io.rowtail.live.LiveDatabase;
import io.rowtail.selection.WithheldNote;
import io.rowtail.store.DirectoryDisk;
import io.rowtail.store.Disk;
import io.rowtail.store.Store;
import io.rowtail.store.TemporaryDisk;
import io.rowtail.store.Watermark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Copies a database's commits into a store, whether or not anyone reads them. Readers come and go, one at a time, and no
 * commit is missed in between. Close a reader before its recording. For one thread at a time, but for {@link #status}.
 */
public final class WalRecording implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(WalRecording.class.getName());

    final Store store;
    final StoreOptions storage;
    final Engine engine;
    final FoldScheduler folds;
    private final Disk disk;
    private final @Nullable Object directoryKey;
    private final Jobs jobs;
    private final Recorder recorder;
    private @Nullable LiveDatabase unstarted;
    private volatile @Nullable WalStream reader;
    private volatile @Nullable Throwable failure;
    private volatile boolean closed;

    private WalRecording(LiveDatabase database, Disk disk, Store store, StoreOptions storage, Engine engine) {
        this.disk = disk;
        this.store = store;
        this.storage = storage;
        this.engine = engine;
        unstarted = database;
        directoryKey = fileKey(store.directory());
        jobs = new Jobs(engine.bulk(), engine.sync(), this::fail);
        folds = new FoldScheduler(store, jobs, storage.journalLimitBytes(), storage.warnings());
        recorder = new Recorder(store, jobs, folds, storage, this::wakeReader);
    }

    /**
     * Checks the database and locks the store; see {@link Capture#open}. Recording begins with {@link #start} or {@link
     * #read}.
     *
     * @param start the first reader's, which says whether a store has to be there, or has to be made anew
     */
    public static WalRecording open(Path database, StreamOptions.Start start, StoreOptions storage, Engine engine) {
        Path directory = storage.directory();
        LiveDatabase live = LiveDatabase.open(database);
        Disk disk = null;
        try {
            try {
                if (directory == null || !Store.isIn(directory)) {
                    live.checkIsDatabase(); // A stream that has begun waits until it is.
                }
                NativeSqlite.load();
                disk = directory == null ? new TemporaryDisk() : new DirectoryDisk(directory).tagged();
                Store store = Resumption.openStore(disk, live.path(), start, storage, engine.storeMemory());
                return new WalRecording(live, disk, store, storage, engine);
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
    public void start() {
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
    public boolean isAtWork() {
        return !closed && failure == null && unstarted == null;
    }

    /** Whether it is at work, and is what {@link #open} would give for these. If not, close it and open another. */
    public boolean canServe(Path database, StreamOptions.Start start, StoreOptions wanted) {
        return isAtWork()
                && !Resumption.discards(store, start)
                && storage.recordsLike(wanted)
                && store.database().equals(Databases.locate(database))
                && Store.isIn(store.directory())
                && Objects.equals(directoryKey, fileKey(store.directory()));
    }

    /**
     * Opens a reader, once the one before is closed. Closing it ends the recording only if it found the store unsound.
     *
     * @throws io.rowtail.store.StoreLostException if the store cannot go on from the reader's position
     */
    public ChangeStream read(StreamOptions options) {
        // A fold for the former reader must not move the base under this one.
        folds.follow(new Watermark(store.id(), null), true);
        WalStream stream = new WalStream(this, Resumption.find(store, options, storage.warnings()));
        reader = stream;
        if (unstarted == null) {
            recorder.mark();
        }
        start();
        stream.recorded();
        return stream;
    }

    /** Has a marker journalled soon, after every commit that has been made so far. */
    public void mark() {
        recorder.mark();
    }

    /** Frees the space of delivered commits, for a reader that leaves before the background would. */
    public void foldNow() {
        try {
            folds.foldNow();
        } catch (IOException e) {
            throw store.failure(e);
        }
    }

    public Backlog backlog() {
        WalStream stream = reader;
        return new Backlog(
                store.id(),
                store.isReady() ? store.head().number() : -1,
                recorder.lastMarker(),
                stream == null ? -1 : stream.watermark.releasable(stream.watermark.acknowledged()),
                stream == null ? store.acknowledged() : stream.watermark.acknowledged());
    }

    /** Empty once it is closed. */
    public Optional<Status> status() {
        WalStream stream = reader;
        return closed ? Optional.empty() : Optional.of(status(stream == null ? unread() : stream.progress()));
    }

    private StreamProgress unread() {
        return new StreamProgress(
                List.of(), false, 0, WithheldNote.in(store.labels()).columns());
    }

    Status status(StreamProgress progress) {
        return recorder.status(progress);
    }

    /** What has ended the work in the background. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    void readerClosed() {
        reader = null;
    }

    private void wakeReader() {
        WalStream stream = reader;
        if (stream != null) {
            stream.recorded();
        }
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
        wakeReader();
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
        close(Optional.empty());
    }

    void close(Optional<StoreReader.Repair> repair) {
        if (closed) {
            return;
        }
        closed = true;
        boolean hadFailed = jobs.cancel();
        try (disk;
                store;
                LiveDatabase unused = unstarted) {
            recorder.close();
            if (!hadFailed && repair.isPresent()) {
                repair.get().run();
            }
        } catch (IOException e) {
            throw store.failure(e);
        }
    }
}
