package io.rowtail.live.files;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;
import static java.nio.file.StandardWatchEventKinds.OVERFLOW;
import static java.util.Objects.requireNonNull;

import io.rowtail.NativeSqlite;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Hears from the kernel when files come and go, and counts their removals. Its thread runs while any file is watched.
 * Where the kernel cannot tell, or events are lost, the counts say so. Thread-safe.
 */
public final class DirectoryWatch {
    private static final System.Logger LOG = System.getLogger(DirectoryWatch.class.getName());
    /** Elsewhere the JDK lists each directory every few seconds, which misses what came and went in between. */
    private static final boolean SUPPORTED = "Linux".equals(System.getProperty("os.name"));

    private static final long LINGER_SECONDS = 5;
    private static final long FLUSH_NANOS = 500_000_000;
    /** What a count rises by when events may have been lost: more than anyone can account for. */
    private static final long UNKNOWN = 1 << 16;

    /** One name in one directory. */
    public final class WatchedFile implements AutoCloseable {
        private final Path path;
        private final Runnable listener;
        private @Nullable WatchKey key;
        private volatile long removals;

        private WatchedFile(Path path, Runnable listener) {
            this.path = path;
            this.listener = listener;
        }

        public boolean isWorking() {
            synchronized (DirectoryWatch.this) {
                return key != null && key.isValid();
            }
        }

        /** The removals that have been reported so far. */
        public long removals() {
            return removals;
        }

        /** The same, after waiting for every event that the kernel had when this was called. */
        public long removalsUntilNow() {
            synchronized (DirectoryWatch.this) {
                if (isWorking() && flush() && key != null) {
                    take(key);
                } else {
                    add(UNKNOWN);
                }
                return removals;
            }
        }

        @SuppressWarnings("NonAtomicVolatileUpdate") // Only written under the watch's lock.
        private void add(long count) {
            removals += count;
        }

        @Override
        public void close() {
            forget(this);
        }
    }

    private final Map<WatchKey, Map<Path, List<WatchedFile>>> directories = new HashMap<>();
    /** The directories for which the kernel reports writes too. */
    private final Set<WatchKey> reportingWrites = new HashSet<>();

    private @Nullable WatchService service;
    private @Nullable Runnable onWrite;

    /** Runs the listener whenever the file is created or removed. It runs on any thread, and must not wait for another. */
    public synchronized WatchedFile watch(Path path, Runnable listener) {
        WatchedFile file = new WatchedFile(path, listener);
        try {
            if (SUPPORTED) {
                file.key = register(requireNonNull(path.getParent()));
                directories
                        .computeIfAbsent(file.key, key -> new HashMap<>())
                        .computeIfAbsent(path.getFileName(), name -> new ArrayList<>())
                        .add(file);
            }
        } catch (IOException e) {
            LOG.log(
                    Level.WARNING,
                    "Cannot watch {0}, so commits can be merged when the application closes the database."
                            + " Raise the limits fs.inotify.*: {1}",
                    path,
                    e);
        }
        return file;
    }

    private WatchKey register(Path directory) throws IOException {
        if (service == null) {
            WatchService started = FileSystems.getDefault().newWatchService();
            Thread thread = new Thread(() -> listen(started), "rowtail-watch");
            thread.setDaemon(true);
            thread.start();
            service = started;
        }
        if (onWrite == null) {
            WatchKey key = directory.register(service, ENTRY_CREATE, ENTRY_DELETE);
            reportingWrites.remove(key);
            return key;
        }
        WatchKey key = directory.register(service, ENTRY_CREATE, ENTRY_DELETE, ENTRY_MODIFY);
        reportingWrites.add(key);
        return key;
    }

    /** Has the kernel report a directory's writes, or not, as is wanted now. Returns whether it is still watched. */
    private boolean update(WatchKey key) {
        try {
            return reportingWrites.contains(key) == (onWrite != null)
                    ? key.isValid()
                    : register((Path) key.watchable()).equals(key);
        } catch (IOException gone) {
            return false;
        }
    }

    private synchronized void forget(WatchedFile file) {
        WatchKey key = file.key;
        file.key = null;
        Map<Path, List<WatchedFile>> names = directories.get(key);
        if (key != null && names != null) {
            names.computeIfPresent(
                    file.path.getFileName(), (name, files) -> files.remove(file) && files.isEmpty() ? null : files);
            if (names.isEmpty()) {
                directories.remove(key);
                reportingWrites.remove(key);
                key.cancel();
            }
        }
    }

    /**
     * Runs the listener once, at the next write in any watched directory, and returns whether that works. A directory
     * reports writes until it has had one, so a busy directory does not cost a system call for each of the others.
     */
    public synchronized boolean atNextWrite(Runnable listener) {
        onWrite = listener;
        return service != null && directories.keySet().stream().allMatch(this::update);
    }

    /** The kernel has one queue for all directories. So once a new file's event is here, all earlier ones are. */
    private boolean flush() {
        Path marker = NativeSqlite.directory()
                .resolve("rowtail-"
                        + Long.toHexString(ThreadLocalRandom.current().nextLong()));
        try (WatchedFile watched = watch(marker, this::notifyAll)) {
            Files.delete(Files.createFile(marker));
            long deadline = System.nanoTime() + FLUSH_NANOS;
            while (watched.removals == 0 && watched.isWorking() && deadline - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
            return watched.removals == 1;
        } catch (IOException e) {
            LOG.log(Level.DEBUG, "Cannot tell whether all file events have arrived: {0}", e);
            return false;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private void listen(WatchService events) {
        try (events) {
            WatchKey key;
            while ((key = events.poll(LINGER_SECONDS, TimeUnit.SECONDS)) != null || !retire(false)) {
                if (key != null) {
                    take(key);
                    key.reset();
                }
            }
        } catch (IOException | InterruptedException | RuntimeException | Error e) {
            retire(true); // Closing has cancelled every key, so the counts now say that they cannot tell.
            LOG.log(Level.WARNING, "Stopped watching directories", e);
        }
    }

    private synchronized boolean retire(boolean failed) {
        service = failed || directories.isEmpty() ? null : service;
        return service == null;
    }

    private synchronized void take(WatchKey key) {
        Map<Path, List<WatchedFile>> names = directories.getOrDefault(key, Map.of());
        for (WatchEvent<?> event : key.pollEvents()) {
            if (event.kind() == OVERFLOW) {
                names.values().forEach(files -> tell(files, UNKNOWN));
            } else if (event.kind() != ENTRY_MODIFY) {
                tell(
                        names.getOrDefault((Path) event.context(), List.of()),
                        event.kind() == ENTRY_DELETE ? event.count() : 0);
            } else if (directories.containsKey(key)) {
                Runnable listener = onWrite;
                onWrite = null;
                if (listener != null) {
                    listener.run();
                }
                update(key);
            }
        }
    }

    private static void tell(List<WatchedFile> files, long removals) {
        for (WatchedFile file : files) {
            file.add(removals);
            file.listener.run();
        }
    }
}
