package io.rowtail.live.files;

import io.rowtail.live.files.EmptySideFiles.Draft;
import io.rowtail.support.Scheduler;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the next empty side file ready while they are in demand. Making one can take as long as a whole connection, during
 * which the thread that opens logs would be blind. Thread-safe.
 */
final class SpareFile implements Closeable {
    private static final System.Logger LOG = System.getLogger(SpareFile.class.getName());
    private static final long KEEP_NANOS = 2_000_000_000;

    private final EmptySideFiles empties;
    private final Scheduler scheduler;
    private final Runnable isReady;
    /** Held while one is being made, and taken before this object's lock. */
    private final Object making = new Object();

    private @Nullable Draft ready;
    private boolean isWanted;
    private boolean isOrdered;
    private boolean closed;

    /** @param isReady runs, on any thread, when {@link #putAt} is worth another call */
    SpareFile(EmptySideFiles empties, Scheduler scheduler, Runnable isReady) {
        this.empties = empties;
        this.scheduler = scheduler;
        this.isReady = isReady;
    }

    /** Asks for one empty file, when there is next no side file. */
    synchronized void want() {
        isWanted = true;
    }

    /** Puts the spare in place if it is wanted and ready, and has the next made. */
    synchronized @Nullable SideFile putAt(Path side) throws IOException {
        Draft draft = ready;
        if (!isWanted) {
            return null;
        }
        SideFile placed = null;
        try {
            placed = draft == null ? null : draft.putAt(side);
        } catch (FileAlreadyExistsException e) {
            return null;
        } catch (IOException e) {
            LOG.log(Level.TRACE, "Did not create {0} in advance: {1}", side, e);
        }
        ready = null;
        isWanted = draft == null;
        if (draft != null && placed == null) {
            draft.close();
        } else if (!isOrdered) {
            isOrdered = true;
            scheduler.schedule(0, () -> {
                if (make()) {
                    isReady.run();
                }
            });
        }
        return placed;
    }

    /** Makes one on this thread, and returns whether that worked. */
    boolean make() {
        synchronized (making) {
            Draft draft = isNeeded() ? empties.draft() : null;
            synchronized (this) {
                isOrdered = false;
                isWanted &= draft != null || ready != null;
                ready = draft != null ? draft : ready;
            }
            if (draft != null) {
                scheduler.schedule(KEEP_NANOS, () -> discard(draft));
            }
            return draft != null;
        }
    }

    private synchronized boolean isNeeded() {
        return !closed && ready == null;
    }

    private synchronized void discard(@Nullable Draft draft) {
        try {
            if (draft != null && draft.equals(ready)) {
                ready = null;
                draft.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        synchronized (making) {
            synchronized (this) {
                closed = true;
                discard(ready);
            }
        }
    }
}
