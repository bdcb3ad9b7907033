package io.rowtail.live.follow;

import io.rowtail.format.WalPosition;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.FileMode;
import io.rowtail.live.files.GapException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Passes one database's commits to all of its sinks in this JVM, a step at a time on the {@link Copier}'s thread. A
 * subclass finds the commits of one kind of journal. The follower ends with its last sink, or at a gap, which ends them all.
 */
public abstract class CommitFollower {
    /** What the copier should do next. */
    public enum Pace {
        IDLE,
        /** Look again soon. */
        ACTIVE,
        /** Look again at once. */
        URGENT
    }

    protected interface SinkAction {
        void run(CommitSink sink) throws IOException;
    }

    protected final DatabaseFiles files;
    protected final Copier copier;
    private final FileMode mode;
    private final List<CommitSink> sinks = new CopyOnWriteArrayList<>();
    private final List<CommitSink> barriers = new ArrayList<>();
    private volatile boolean woken;
    private volatile @Nullable Throwable failure;
    private @Nullable String pauseReason;
    private boolean ended;

    protected CommitFollower(DatabaseFiles files, Copier copier, FileMode mode) {
        this.files = files;
        this.copier = copier;
        this.mode = mode;
    }

    /**
     * Takes a step, under this object's lock.
     *
     * @param crowd how many databases the copier has; the more, the less often each should ask the file system
     * @param prompted whether a file event, a new sink or a barrier asks for a look at the files
     */
    protected abstract Pace follow(long now, int crowd, boolean prompted, byte[] buffer) throws IOException;

    /** Takes a new sink, which would like to go on from the position. */
    protected abstract void joined(CommitSink sink, @Nullable WalPosition resumeAt);

    protected abstract void left(CommitSink sink);

    /** Closes what the follower has opened. */
    protected abstract void release() throws IOException;

    /** Is shown the pages that a sink's scan reads from the main file, on that scan's thread. */
    public void scanned(int first, int count, byte[] pages) {}

    /** Moves any lock that the application may be waiting for. It is called while the copier is stuck, without this lock. */
    public void tendLocks() {}

    /** Whether the application could be waiting for such a lock without having written anything. */
    public boolean mayBeInTheWay() {
        return false;
    }

    public long walBytes() {
        return 0;
    }

    public final DatabaseFiles files() {
        return files;
    }

    public final FileMode mode() {
        return mode;
    }

    /** Returns false if the follower has ended. */
    public final synchronized boolean add(CommitSink sink, @Nullable WalPosition resumeAt) {
        if (!ended) {
            sinks.add(sink);
            joined(sink, resumeAt);
            pauseReason = null;
            wake();
        }
        return !ended;
    }

    public final synchronized void requestBarrier(CommitSink sink) {
        if (sinks.contains(sink)) {
            barriers.add(sink);
            wake();
        }
    }

    /** On return the sink hears nothing more. */
    public final synchronized void remove(CommitSink sink) throws IOException {
        sinks.remove(sink);
        barriers.remove(sink);
        left(sink);
        if (sinks.isEmpty()) {
            end();
        }
    }

    public final synchronized void end() throws IOException {
        if (!ended) {
            ended = true;
            copier.remove(this);
            release();
        }
    }

    public final synchronized Pace poll(long now, int crowd, byte[] buffer) {
        try {
            Throwable failed = failure;
            if (failed != null) {
                stop(failed);
            }
            boolean prompted = woken || !barriers.isEmpty();
            if (prompted) {
                woken = false;
            }
            return sinks.isEmpty() ? Pace.IDLE : follow(now, crowd, prompted, buffer);
        } catch (IOException | RuntimeException | Error e) {
            stop(e);
            return Pace.IDLE;
        }
    }

    /** Lets go of the files, and tells every sink why. */
    final synchronized void stop(Throwable cause) {
        sinks.forEach(sink -> stop(sink, cause));
    }

    private void stop(CommitSink sink, Throwable cause) {
        try {
            remove(sink);
        } catch (IOException e) {
            cause.addSuppressed(e);
        }
        sink.stopped(cause);
    }

    /** Has the next step prompted, and taken at once. For any thread. */
    protected final void wake() {
        woken = true;
        copier.wake(this);
    }

    /** Stops from another thread than the copier's, which may be stuck with this object's lock. */
    protected final void failSoon(Throwable cause) {
        failure = cause;
        wake();
    }

    /** One sink's full disk is no concern of the others, so it alone is stopped. */
    protected final void forEachSink(SinkAction action) {
        for (CommitSink sink : sinks) {
            try {
                action.run(sink);
            } catch (GapException gap) {
                throw gap;
            } catch (IOException | RuntimeException e) {
                stop(sink, e);
            }
        }
    }

    /** Whether the sink has asked for a barrier, which the caller then owes it. */
    protected final boolean takeBarrier(CommitSink sink) {
        return barriers.remove(sink);
    }

    protected final boolean hasEnded() {
        return ended;
    }

    /** Tells the sinks why nothing comes for now, or with null that this is over. */
    protected final void pause(@Nullable String reason) {
        if ((pauseReason == null) != (reason == null)) {
            pauseReason = reason;
            sinks.forEach(sink -> sink.paused(reason));
        }
    }
}
