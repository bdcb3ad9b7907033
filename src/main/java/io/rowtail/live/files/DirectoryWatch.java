package io.rowtail.live.files;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;
import static java.nio.file.StandardWatchEventKinds.OVERFLOW;
import static java.util.Objects.requireNonNull;

import io.rowtail.support.NativeSqlite;
import io.rowtail.support.Scheduler;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Hears from the kernel when files come, go and are written. Its thread runs while any file is watched. A side file can
 * live for less than a millisecond, so that thread takes no lock between an event and its listener. Thread-safe.
 */
public final class DirectoryWatch {
    private static final System.Logger LOG = System.getLogger(DirectoryWatch.class.getName());
    /** Elsewhere the JDK lists each directory every few seconds, which misses what came and went in between. */
    private static final boolean SUPPORTED = "Linux".equals(System.getProperty("os.name"));

    private static final long LINGER_SECONDS = 5;
    /** Of a few milliseconds each. A pause of the whole process then uses up only one. */
    private static final int FLUSH_WAITS = 100;

    private static final long FLUSH_WAIT_MILLIS = 10;
    private static final long WINDOW_NANOS = 100_000_000;
    /** With more writes in a window than this and one for each watched name, polling costs less than hearing them. */
    private static final int WRITES_PER_WINDOW = 100;

    private static final int FEW_NAMES = 100;
    private static final long MUTED_NANOS = 2_000_000_000;

    public enum FileEvent {
        CREATED,
        REMOVED,
        /** Its content or its attributes have changed. */
        WRITTEN,
        /** Anything may have happened, any number of times. */
        LOST
    }

    /** Runs on the watch's thread, and must not wait for another. */
    public interface FileListener {
        void heard(FileEvent event);
    }

    /** One name in one directory. */
    public final class WatchedFile implements AutoCloseable {
        private final Path name;
        private final FileListener listener;
        private final @Nullable Directory directory;

        private WatchedFile(Path name, FileListener listener, @Nullable Directory directory) {
            this.name = name;
            this.listener = listener;
            this.directory = directory;
        }

        public boolean isWorking() {
            return directory != null && directory.key.isValid();
        }

        /** Whether the next write will be reported. When that ends, the listener hears of a write. */
        public boolean hearsWrites() {
            return directory != null && directory.hearsWrites && directory.key.isValid();
        }

        /** Has writes go unreported for a while, unless many files would have to be polled instead. For a listener. */
        public void mute() {
            if (directory != null && directory.names.size() <= FEW_NAMES) {
                DirectoryWatch.this.mute(directory);
            }
        }

        /** Waits until the listener has heard of all that has happened so far. False if that cannot be done. */
        public boolean flush() {
            return directory != null && isWorking() && awaitMarker(directory);
        }

        @Override
        public void close() {
            forget(this);
        }
    }

    private static final class Directory {
        final WatchKey key;
        final Map<Path, List<WatchedFile>> names = new ConcurrentHashMap<>();
        volatile boolean hearsWrites;
        volatile long mutedAt;
        // These belong to the watch's thread.
        long windowBeganAt;
        int writesInWindow;

        Directory(WatchKey key) {
            this.key = key;
        }

        void tellAll(FileEvent event) {
            names.values().forEach(files -> files.forEach(file -> file.listener.heard(event)));
        }
    }

    private final Scheduler scheduler;
    private final Map<WatchKey, Directory> directories = new ConcurrentHashMap<>();
    private final AtomicBoolean hasWarned = new AtomicBoolean();
    private volatile @Nullable Path markers;
    // Guarded by this.
    private final Map<Path, Directory> byPath = new HashMap<>();
    private @Nullable WatchService service;

    public DirectoryWatch(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    Scheduler scheduler() {
        return scheduler;
    }

    /** Where the kernel cannot tell, the result is not working, and the log says why. */
    public WatchedFile watch(Path path, FileListener listener) {
        return watch(path, listener, true);
    }

    private synchronized WatchedFile watch(Path path, FileListener listener, boolean wantsWrites) {
        Directory directory = null;
        try {
            directory = SUPPORTED ? directory(requireNonNull(path.getParent()), wantsWrites) : null;
        } catch (IOException e) {
            LOG.log(
                    Level.WARNING,
                    "Cannot watch {0}, so commits can be merged when the application closes the database."
                            + " Raise the limits fs.inotify.*: {1}",
                    path,
                    e);
        }
        WatchedFile file = new WatchedFile(path.getFileName(), listener, directory);
        if (directory != null) {
            directory
                    .names
                    .computeIfAbsent(file.name, name -> new CopyOnWriteArrayList<>())
                    .add(file);
        }
        return file;
    }

    private Directory directory(Path path, boolean wantsWrites) throws IOException {
        Directory known = byPath.get(path);
        if (known != null && known.key.isValid() && !(wantsWrites && known.names.isEmpty())) {
            return known;
        }
        if (service == null) {
            WatchService started = FileSystems.getDefault().newWatchService();
            Thread thread = new Thread(() -> listen(started), "rowtail-watch");
            thread.setDaemon(true);
            thread.start();
            service = started;
        }
        Directory directory = directories.computeIfAbsent(register(path, service, wantsWrites), Directory::new);
        directory.hearsWrites = wantsWrites;
        byPath.put(path, directory);
        return directory;
    }

    private static WatchKey register(Path directory, WatchService service, boolean writes) throws IOException {
        return writes
                ? directory.register(service, ENTRY_CREATE, ENTRY_DELETE, ENTRY_MODIFY)
                : directory.register(service, ENTRY_CREATE, ENTRY_DELETE);
    }

    private synchronized void forget(WatchedFile file) {
        Directory directory = file.directory;
        if (directory == null) {
            return;
        }
        directory.names.computeIfPresent(
                file.name, (name, files) -> files.remove(file) && files.isEmpty() ? null : files);
        if (directory.names.isEmpty() && !directory.key.watchable().equals(markers)) {
            directories.remove(directory.key);
            byPath.remove((Path) directory.key.watchable(), directory);
            directory.key.cancel();
        }
    }

    /** The kernel has one queue for all directories. So once a new file's event is here, all earlier ones are. */
    private boolean awaitMarker(Directory directory) {
        CountDownLatch heard = new CountDownLatch(1);
        FileListener listener = event -> {
            take(directory); // The JDK queues directories, and may have put this one behind.
            heard.countDown();
        };
        try {
            Path marker = markerDirectory()
                    .resolve("rowtail-"
                            + Long.toHexString(ThreadLocalRandom.current().nextLong()));
            try (WatchedFile watched = watch(marker, listener, false)) {
                Files.delete(Files.createFile(marker));
                for (int waits = 0; waits < FLUSH_WAITS && watched.isWorking(); waits++) {
                    if (heard.await(FLUSH_WAIT_MILLIS, TimeUnit.MILLISECONDS)) {
                        return true;
                    }
                }
                return false;
            }
        } catch (IOException e) {
            LOG.log(
                    hasWarned.getAndSet(true) ? Level.DEBUG : Level.WARNING,
                    "Cannot tell whether all file events have arrived, so commits can be merged. Start Java with"
                            + " -Djava.io.tmpdir=DIR, naming a directory that this account can write: {0}",
                    e);
            return false;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Memory is the first choice, since a disk's directories wait for the application's syncs. */
    private Path markerDirectory() throws IOException {
        Path known = markers;
        if (known == null) {
            known = Stream.of(Path.of("/dev/shm"), NativeSqlite.directory().toAbsolutePath())
                    .filter(Files::isWritable)
                    .findFirst()
                    .orElseThrow(() -> new IOException("neither /dev/shm nor the temporary directory is writable"));
            markers = known;
        }
        return known;
    }

    private void listen(WatchService events) {
        try (events) {
            WatchKey key;
            while ((key = events.poll(LINGER_SECONDS, TimeUnit.SECONDS)) != null || !retire(false)) {
                Directory directory = key == null ? null : directories.get(key);
                if (directory != null) {
                    take(directory);
                }
                if (key != null && !key.reset() && directory != null) {
                    directory.tellAll(FileEvent.LOST);
                }
            }
        } catch (IOException | InterruptedException | RuntimeException | Error e) {
            retire(true); // Closing has cancelled every key, so nobody takes the silence for calm.
            LOG.log(Level.WARNING, "Stopped watching directories", e);
        }
    }

    private synchronized boolean retire(boolean failed) {
        if (failed || directories.values().stream().allMatch(directory -> directory.names.isEmpty())) {
            service = null;
            directories.clear();
            byPath.clear();
        }
        return service == null;
    }

    private void take(Directory directory) {
        for (WatchEvent<?> event : directory.key.pollEvents()) {
            if (event.kind() == OVERFLOW) {
                directory.tellAll(FileEvent.LOST);
                continue;
            }
            FileEvent kind = event.kind() == ENTRY_CREATE
                    ? FileEvent.CREATED
                    : event.kind() == ENTRY_DELETE ? FileEvent.REMOVED : FileEvent.WRITTEN;
            for (WatchedFile file : directory.names.getOrDefault((Path) event.context(), List.of())) {
                for (int times = kind == FileEvent.REMOVED ? event.count() : 1; times > 0; times--) {
                    file.listener.heard(kind);
                }
            }
            if (kind == FileEvent.WRITTEN && directory.hearsWrites) {
                countWrites(directory, event.count());
            }
        }
    }

    private void countWrites(Directory directory, int count) {
        long now = scheduler.nanoTime();
        if (now - directory.windowBeganAt > WINDOW_NANOS) {
            directory.windowBeganAt = now;
            directory.writesInWindow = 0;
        }
        directory.writesInWindow += count;
        if (directory.writesInWindow > WRITES_PER_WINDOW + directory.names.size()) {
            mute(directory);
        }
    }

    private void mute(Directory directory) {
        directory.mutedAt = scheduler.nanoTime();
        if (directory.hearsWrites) {
            directory.hearsWrites = false;
            directory.tellAll(FileEvent.WRITTEN);
            scheduler.schedule(0, () -> reportWrites(directory, false));
            scheduler.schedule(MUTED_NANOS, () -> unmute(directory));
        }
    }

    private void unmute(Directory directory) {
        long left = directory.mutedAt + MUTED_NANOS - scheduler.nanoTime();
        if (left > 0) {
            scheduler.schedule(left, () -> unmute(directory));
        } else {
            reportWrites(directory, true);
        }
    }

    private synchronized void reportWrites(Directory directory, boolean wanted) {
        try {
            directory.hearsWrites = service != null
                    && directory.key.isValid()
                    && register((Path) directory.key.watchable(), service, wanted)
                            .equals(directory.key)
                    && wanted;
        } catch (IOException gone) {
            directory.hearsWrites = false;
        }
    }
}
