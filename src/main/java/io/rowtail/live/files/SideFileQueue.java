package io.rowtail.live.files;

import io.rowtail.live.files.DirectoryWatch.FileEvent;
import io.rowtail.live.files.DirectoryWatch.WatchedFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The files that follow one another at the path of a log or a journal, through descriptors that outlive their removal. One
 * can live for less than a millisecond, so the next is opened on the thread that hears of it. One that came and went unopened
 * shows in the kernel's count of removals. One thread at a time looks.
 */
public final class SideFileQueue implements Closeable {
    private static final int MAX_OPEN = 256;
    private static final long PATIENCE_NANOS = 250_000_000;
    /** What the count rises by when events were lost: more than anyone can account for. */
    private static final long UNKNOWN = 1 << 16;

    /** Is called on any thread, and must not wait for another. */
    public static class Observer {
        private final Runnable listener;
        private final Consumer<Throwable> failures;

        /** @param listener runs when there is reason to {@link #look} */
        public Observer(Runnable listener, Consumer<Throwable> failures) {
            this.listener = listener;
            this.failures = failures;
        }

        /** Is told of a removal before the next file is opened or made. */
        protected void removed(SideFile file) throws IOException {}

        /** The file that is in place has been written. */
        protected void written(SideFile file) throws IOException {}
    }

    /**
     * The files that have not been discarded, oldest first.
     *
     * @param inPlace the stamp of the last of them, or {@link FileStamp#ABSENT} if that has been removed as the others have
     * @param missed whether another has come and gone, or is there and cannot be opened, since the last look
     * @param uncounted whether that cannot be told, for lack of file events
     */
    public record View(List<SideFile> files, FileStamp inPlace, boolean missed, boolean uncounted) {}

    /** @param removals how many of the files that were opened have been removed */
    private record Opened(List<SideFile> files, @Nullable SideFile inPlace, long removals) {
        /** Rises with each file that is opened or removed. */
        long version() {
            return 2 * removals + (inPlace == null ? 0 : 1);
        }

        boolean matches(FileStamp stamp) {
            return inPlace != null && inPlace.stamp().isSameFile(stamp);
        }
    }

    private final DatabaseFiles database;
    private final Path path;
    private final Observer observer;
    private final DirectoryWatch watch;
    private final SpareFile spare;
    private final List<WatchedFile> lockEvents = new ArrayList<>();
    private final AtomicLong removalsHeard = new AtomicLong();
    private volatile @Nullable WatchedFile events;
    // Written under this object's lock.
    private volatile Opened opened = new Opened(List.of(), null, 0);
    private volatile boolean closed;

    /** The removals that have been heard of beyond those of the files that were opened, as of the last count. */
    private long unopened;

    private long countedVersion = -1;

    public SideFileQueue(DatabaseFiles database, Path path, DirectoryWatch watch, Observer observer) {
        this.database = database;
        this.path = path;
        this.watch = watch;
        this.observer = observer;
        spare = new SpareFile(database.emptySideFiles(), watch.scheduler(), this::spareIsReady);
    }

    /** Begins with the file that is in place, if any, and otherwise with an empty one if that is asked for. */
    public void start(boolean wantsEmptyFile) throws IOException {
        if (wantsEmptyFile && !path.toFile().exists() && spare.make()) {
            spare.want();
        }
        EmptySideFiles empties = database.emptySideFiles();
        empties.otherLocks().forEach(lock -> lockEvents.add(watch.watch(lock, event -> heardOfLock(event, empties))));
        events = watch.watch(path, this::heard);
        View first = look();
        for (SideFile file : first.files) {
            if (!file.stamp().isSameFile(first.inPlace)) {
                discard(file);
            }
        }
    }

    private static void heardOfLock(FileEvent event, EmptySideFiles empties) {
        if (event == FileEvent.CREATED || event == FileEvent.REMOVED) {
            empties.sawOtherLock();
        }
    }

    private void spareIsReady() {
        if (opened.inPlace == null) {
            heard(FileEvent.CREATED);
        }
    }

    private void heard(FileEvent event) {
        try {
            SideFile file = opened.inPlace;
            if (event != FileEvent.WRITTEN || file == null) {
                openNext();
                // Only now, so that a count above the known removals always means a miss.
                removalsHeard.addAndGet(event == FileEvent.LOST ? UNKNOWN : event == FileEvent.REMOVED ? 1 : 0);
                observer.listener.run();
            } else {
                written(file);
            }
        } catch (IOException | RuntimeException e) {
            if (!closed) {
                observer.failures.accept(e);
            }
        }
    }

    private void written(SideFile file) throws IOException {
        try {
            observer.written(file);
        } catch (IOException e) {
            if (file.equals(opened.inPlace)) { // Otherwise it has been discarded meanwhile.
                throw e;
            }
        }
    }

    /** Has an {@link EmptySideFiles empty file} made, once, when there is next none. For any thread. */
    public void expectAnother() {
        spare.want();
    }

    /** Notices a removal, and opens or makes the next file. Returns whether it did either. For any thread. */
    public synchronized boolean openNext() throws IOException {
        SideFile former = opened.inPlace;
        if (closed || (former != null && opened.matches(FileStamp.ofSide(path)))) {
            return false;
        }
        if (former != null) {
            observer.removed(former);
            opened = new Opened(opened.files, null, opened.removals + 1);
        }
        SideFile next = opened.files.size() < MAX_OPEN ? openOrCreate() : null;
        if (next != null) {
            List<SideFile> files = new ArrayList<>(opened.files);
            files.add(next);
            opened = new Opened(files, next, opened.removals);
        }
        return former != null || next != null;
    }

    private @Nullable SideFile openOrCreate() throws IOException {
        SideFile found = SideFile.openAtOnce(path);
        if (found != null) {
            return found;
        }
        SideFile made = spare.putAt(path);
        return made != null ? made : SideFile.openAtOnce(path);
    }

    /** False if a look would find nothing new, as far as has been heard. */
    public boolean hasNews() {
        Opened seen = opened;
        WatchedFile watched = events;
        return seen.version() != countedVersion
                || removalsHeard.get() != seen.removals + unopened
                || watched == null
                || !watched.isWorking();
    }

    /** Accounts for every file that has been at the path so far. */
    public View look() throws IOException {
        @Nullable View[] view = {null};
        BusyTimeout.until(() -> (view[0] = tryLook()) != null, PATIENCE_NANOS);
        if (view[0] == null) {
            throw new GapException(GapException.Kind.MISSED, "its side files come and go too quickly to be counted");
        }
        return view[0];
    }

    /** Null if the files did not stand still while the events were being counted. */
    private @Nullable View tryLook() throws IOException {
        Opened seen = opened;
        FileStamp stamp = FileStamp.ofSide(path);
        boolean isOpen = seen.matches(stamp);
        if (isOpen && seen.version() == countedVersion) {
            return new View(seen.files, stamp, false, false);
        }
        if (!isOpen) {
            openNext();
        }
        WatchedFile watched = events;
        boolean isCounted = opened.version() == seen.version() && watched != null && watched.flush();
        long unknown = removalsHeard.get() - seen.removals - unopened;
        if (opened.version() != seen.version() || (isCounted && unknown < 0)) {
            return null;
        }
        unopened += isCounted ? unknown : 0;
        countedVersion = seen.version();
        boolean missed = (isCounted && unknown > 0) || (!isOpen && stamp.size() > 0);
        return new View(seen.files, isOpen ? stamp : FileStamp.ABSENT, missed, !isCounted);
    }

    /** Looks after the empty files. False asks for another call soon. */
    public boolean tendEmptyFiles() throws IOException {
        return database.emptySideFiles().tend(path);
    }

    /** Closes a file that a look has shown to be removed. */
    public void discard(SideFile file) throws IOException {
        synchronized (this) {
            List<SideFile> rest = new ArrayList<>(opened.files);
            rest.remove(file);
            opened = new Opened(rest, opened.inPlace, opened.removals);
        }
        file.close();
    }

    @Override
    public void close() throws IOException {
        lockEvents.forEach(WatchedFile::close);
        try (spare;
                WatchedFile watched = events) {
            synchronized (this) {
                closed = true;
            }
            for (SideFile file : opened.files) {
                file.close();
            }
        }
    }
}
