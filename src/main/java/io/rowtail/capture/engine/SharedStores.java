package io.rowtail.capture.engine;

import static java.util.Objects.requireNonNull;

import io.rowtail.capture.engine.Subscriber.Attachment;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.live.OpenFiles;
import io.rowtail.store.Cursor;
import io.rowtail.store.CursorFile;
import io.rowtail.store.DirectoryDisk;
import io.rowtail.store.Store;
import io.rowtail.store.StoreCopy;
import io.rowtail.store.StoreDirectory;
import io.rowtail.store.StoreLostException;
import io.rowtail.store.StoreRemoval;
import io.rowtail.support.DurableFiles;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The stores in one directory that named {@link Subscriber}s share, and their recordings. Subscribers of one database
 * share a store if they ask for the same limits, so that none can stop another with its own. A recording runs while any
 * of them is attached, and a store goes with its last cursor. Thread-safe.
 */
public final class SharedStores {
    private static final System.Logger LOG = System.getLogger(SharedStores.class.getName());
    private static final String PREFIX = "shared-";

    private final Path root;
    private final Engine engine;

    /** The store of each cursor, by the name of its file. Its lock is taken after this object's, and alone by jobs. */
    private final Map<String, Path> homes = new HashMap<>();

    /** The recording of each attached subscriber. Guarded by this. */
    private final Map<String, Recording> attached = new HashMap<>();

    /** The caller must be the only one to use the directory. */
    public SharedStores(Path directory, Engine engine) throws IOException {
        root = directory.toRealPath();
        this.engine = engine;
        for (Path store : StoreDirectory.list(root)) {
            if (isShared(store) && Files.isDirectory(store)) {
                register(store);
            }
        }
    }

    public static boolean isShared(Path store) {
        return String.valueOf(store.getFileName()).matches(PREFIX + "[0-9a-f-]{36}");
    }

    public Subscriber subscriber(String name) {
        return new Subscriber(engine, this, name);
    }

    /** Deletes the other cursors, which a crash has left before anybody knew of them. Call it before any is attached. */
    public synchronized void retain(Collection<String> names) throws IOException {
        Set<String> unknown = new HashSet<>(homes.keySet());
        names.forEach(name -> unknown.remove(CursorFile.fileName(name)));
        for (String file : unknown) {
            Files.delete(requireNonNull(homes.get(file)).resolve(file));
            deleteIfUnused(homes.remove(file));
        }
    }

    /** Null unless the cursor is there. */
    @Nullable
    Path home(String name) {
        synchronized (homes) {
            Path home = homes.get(CursorFile.fileName(name));
            return home != null && Store.isIn(home) && Files.exists(home.resolve(CursorFile.fileName(name)))
                    ? home
                    : null;
        }
    }

    /** The cursor of this name, which is a new one if the start asks for that or there is none. */
    synchronized Attachment attach(String name, Path database, StoreOptions storage, StreamOptions.Start start)
            throws IOException {
        Attachment found = null;
        try {
            found = resume(name, database, storage);
        } catch (StoreLostException lost) {
            start.overcome(lost, storage.warnings());
        }
        return found != null && !start.discards(found.cursor())
                ? found
                : join(name, found == null ? null : found.cursor(), database, storage);
    }

    private @Nullable Attachment resume(String name, Path database, StoreOptions storage) {
        Path home = home(name);
        if (home == null) {
            return null;
        }
        Recording running = recordingIn(home);
        if (running == null
                || running.storage.isRemoved() != storage.isRemoved()
                || !running.isAtWorkOn(database)
                || !(running.store.cursors().areSeveral() || fits(running, storage))) {
            close(running);
            running = open(database, storage.in(home));
        }
        use(name, running);
        if (running.store.cursors().find(name) == null && !home.equals(home(name))) {
            return resume(name, database, storage); // It has just been detached.
        }
        Cursor cursor = running.store.cursors().get(name);
        if (!fits(running, storage)) {
            running.detach(cursor);
        }
        return new Attachment(running, cursor);
    }

    /** Prefers a recording that is level with the database, and then one with many other cursors. */
    private Attachment join(String name, @Nullable Cursor former, Path database, StoreOptions storage)
            throws IOException {
        Path file = storage.isRemoved() ? database : OpenFiles.locate(database);
        Recording recording = attached.values().stream()
                .filter(each -> each.store.database().equals(file))
                .distinct()
                .filter(each -> fits(each, storage) && each.isAtWorkOn(file) && each.store.isSound())
                .max(Comparator.comparing(Recording::isLevel)
                        .thenComparing(each -> each.store.cursors().all().stream()
                                .filter(other -> !other.name().equals(name))
                                .count()))
                .orElseGet(() -> open(database, storage.in(newDirectory())));
        Path left = null;
        try {
            synchronized (homes) {
                left = removeCursor(name);
                Cursor cursor = recording.addCursor(name, former);
                homes.put(CursorFile.fileName(name), recording.store.directory());
                return new Attachment(recording, cursor);
            }
        } finally {
            use(name, recording);
            deleteIfUnused(left);
        }
    }

    private static boolean fits(Recording recording, StoreOptions storage) {
        return recording.storage.recordsLike(storage.in(recording.store.directory()));
    }

    private Recording open(Path database, StoreOptions storage) {
        StoreOptions logged = storage.withWarnings(warning -> LOG.log(Level.WARNING, () -> warning));
        return Recording.open(database, StreamOptions.Start.WHERE_ACKNOWLEDGED, logged, engine, this);
    }

    private void use(String name, Recording recording) {
        recording.start();
        closeIfUnused(attached.put(name, recording));
    }

    synchronized void release(String name) {
        closeIfUnused(attached.remove(name));
    }

    private void closeIfUnused(@Nullable Recording recording) {
        if (!attached.containsValue(recording)) {
            close(recording);
        }
    }

    private void close(@Nullable Recording recording) {
        if (recording != null) {
            attached.values().removeIf(recording::equals);
            recording.close();
        }
    }

    private @Nullable Recording recordingIn(Path store) {
        return attached.values().stream()
                .filter(each -> each.store.directory().equals(store))
                .findAny()
                .orElse(null);
    }

    synchronized void drop(String name) throws IOException {
        deleteIfUnused(removeCursor(name));
    }

    /** Returns the store that it was in. */
    private @Nullable Path removeCursor(String name) throws IOException {
        synchronized (homes) {
            String file = CursorFile.fileName(name);
            Path home = homes.get(file);
            if (home != null && Files.exists(home)) {
                Recording running = recordingIn(home);
                if (running != null) {
                    running.removeCursor(name);
                } else {
                    Files.deleteIfExists(home.resolve(file));
                    DurableFiles.sync(home);
                }
            }
            return homes.remove(file);
        }
    }

    private void deleteIfUnused(@Nullable Path store) throws IOException {
        if (store != null
                && Files.exists(store)
                && StoreDirectory.cursorFiles(store).isEmpty()) {
            close(recordingIn(store));
            StoreRemoval.delete(store);
        }
    }

    /** Moves cursors to a copy of their store, where their subscribers then find them. For the store's own jobs. */
    void detach(Store store, List<Cursor> cursors, BooleanSupplier cancelled) throws IOException {
        Path directory = newDirectory();
        DirectoryDisk disk = new DirectoryDisk(directory);
        StoreCopy copy = new StoreCopy(store, disk);
        boolean isCopied = false;
        try {
            isCopied = copy.copy(cancelled);
        } finally {
            synchronized (homes) {
                try (disk) {
                    if (isCopied) {
                        copy.move(cursors);
                    }
                } finally {
                    register(directory);
                }
            }
        }
    }

    /** A store without a cursor is what a crash, or a copy that has failed, leaves behind. */
    private void register(Path store) throws IOException {
        List<String> files = StoreDirectory.cursorFiles(store);
        if (files.isEmpty()) {
            StoreRemoval.delete(store);
        }
        for (String file : files) {
            homes.put(file, store);
        }
    }

    private Path newDirectory() {
        return root.resolve(PREFIX + UUID.randomUUID());
    }
}
