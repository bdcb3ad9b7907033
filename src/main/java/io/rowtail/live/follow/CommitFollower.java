package io.rowtail.live.follow;

import io.rowtail.format.WalPosition;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.DirectoryWatch;
import io.rowtail.live.files.EmptySideFiles;
import io.rowtail.live.files.FileMode;
import io.rowtail.live.files.GapException;
import java.io.IOException;
import java.nio.file.Path;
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
    public enum PollPace {
        /** Wait for a file event, and look again only rarely. */
        IDLE,
        /** Look again in several milliseconds. */
        POLLING,
        /** Look again in one. */
        ACTIVE,
        /** Look again in a fraction of one. */
        BRISK,
        /** Look again at once. */
        URGENT
    }

    public interface SinkAction {
        void run(CommitSink sink) throws IOException;
    }

    protected interface EventAction {
        void heard(DirectoryWatch.FileEvent event) throws IOException;
    }

    /** How long after one look at the main file another can wait, however often that is written. */
    private static final long UPKEEP_NANOS = 20_000_000;

    private static final long UNHEARD_UPKEEP_NANOS_PER_DATABASE = 4_000_000;

    /** The kernel does not report a new hard link to a directory's watcher. */
    private static final long LINK_CHECK_NANOS = 500_000_000;

    protected final DatabaseFiles files;
    protected final Copier copier;
    private final FileMode mode;
    private final ConnectionBurst burst;
    private final List<CommitSink> sinks = new CopyOnWriteArrayList<>();
    private final List<CommitSink> barriers = new ArrayList<>();
    private final List<DirectoryWatch.WatchedFile> watched = new CopyOnWriteArrayList<>();
    private volatile boolean woken;
    private volatile boolean stirred;
    private volatile boolean needsUpkeep = true;
    private long stirredAt;
    private long upkeepAt;
    private long linksCheckedAt;
    private boolean hearsWrites;
    private volatile @Nullable Throwable failure;
    private @Nullable String pauseReason;
    private boolean ended;

    protected CommitFollower(DatabaseFiles files, Copier copier, FileMode mode) {
        this.files = files;
        this.copier = copier;
        this.mode = mode;
        stirredAt = copier.scheduler().nanoTime();
        upkeepAt = stirredAt - UPKEEP_NANOS;
        linksCheckedAt = stirredAt;
        burst = new ConnectionBurst(stirredAt);
        watch(files.path(), event -> {
            needsUpkeep = true;
            stir();
        });
    }

    /**
     * Takes a step, under this object's lock.
     *
     * @param crowd how many databases the copier has; the more, the less often each should ask the file system
     * @param prompted whether a file event, a new sink or a barrier asks for a look at the files
     */
    protected abstract PollPace follow(long now, int crowd, boolean prompted, byte[] buffer) throws IOException;

    /** Takes a new sink, which would like to go on from the position. */
    protected abstract void joined(CommitSink sink, @Nullable WalPosition resumeAt);

    protected abstract void left(CommitSink sink);

    /** Looks after the empty side files. False asks for another call soon. */
    protected abstract boolean tendEmptyFiles() throws IOException;

    /** In a burst, whether the side file that is in place can do without a step for now. */
    protected boolean canWait() throws IOException {
        return false;
    }

    /** In a burst, opens the side file that is in place, as the watch's thread may be late. Returns whether it was news. */
    protected boolean openAhead() throws IOException {
        return false;
    }

    /** Closes what the follower has opened. */
    protected abstract void release() throws IOException;

    /** Is shown the pages that a sink's scan reads from the main file, on that scan's thread. */
    public void scanned(int first, int count, byte[] pages) {}

    /** Moves any lock that the application may be waiting for. It is called while the copier is stuck, without this lock. */
    public void tendLocks() {}

    /** Says that the copier has been kept from running. It is called on that thread, without this lock. */
    public void wentUnwatched(long nanos) {}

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
            woken = true;
            copier.wake(this);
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
            unwatch();
            release();
        }
    }

    public final synchronized PollPace poll(long now, int crowd, byte[] buffer) {
        try {
            Throwable failed = failure;
            if (failed != null) {
                stop(failed);
            }
            return sinks.isEmpty() ? PollPace.IDLE : takeTurn(now, crowd, buffer);
        } catch (IOException | RuntimeException | Error e) {
            stop(e);
            return PollPace.IDLE;
        }
    }

    private PollPace takeTurn(long now, int crowd, byte[] buffer) throws IOException {
        if (burst.putsOffStep(now) && canWait()) {
            return burst.pace(now, openAhead());
        }
        // Each flag is cleared before the files are read, so that no event is lost.
        hearsWrites = watched.get(0).hearsWrites();
        if (stirred) {
            stirred = false;
            stirredAt = now;
        }
        if (now - linksCheckedAt >= LINK_CHECK_NANOS) {
            linksCheckedAt = now;
            if (EmptySideFiles.hasSecondName(mode.wal() ? files.walPath() : files.journalPath())) {
                needsUpkeep = true;
            }
        }
        long upkeepNanos = UPKEEP_NANOS + (hearsWrites ? 0 : crowd * UNHEARD_UPKEEP_NANOS_PER_DATABASE);
        boolean isUpkeep = needsUpkeep && now - upkeepAt >= upkeepNanos;
        if (isUpkeep) {
            needsUpkeep = !hearsWrites; // A change of owner goes unreported too.
            upkeepAt = now;
        }
        boolean prompted = woken;
        if (prompted) {
            woken = false;
        }
        PollPace pace = follow(now, crowd, prompted || isUpkeep || owesBarrier(), buffer);
        if (pace != PollPace.URGENT) {
            burst.stepped(now);
        }
        if (isUpkeep && !ended && !tendEmptyFiles()) {
            needsUpkeep = true;
        }
        return pace == PollPace.IDLE && !ended && (needsUpkeep || !hearsWrites) ? PollPace.POLLING : pace;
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
        if (!woken) {
            woken = true;
            copier.wake(this);
        }
    }

    /** Says that a side file has come or gone. In a {@link ConnectionBurst} there is no time to hear of writes. */
    protected final void inBurst() {
        burst.heard(copier.scheduler().nanoTime());
        watched.get(0).mute();
    }

    /** Says that a file has been written, and has a step taken at once. For any thread. */
    protected final void stir() {
        if (!stirred) {
            stirred = true;
            copier.wake(this);
        }
    }

    /** When a step last followed a {@link #stir}. */
    protected final long stirredAt() {
        return stirredAt;
    }

    /** Whether every write since this step began is reported. Otherwise the follower is polled, whatever it asks for. */
    protected final boolean hearsWrites() {
        return hearsWrites;
    }

    /** Watches a file until the follower ends. The action runs on the watch's thread. */
    protected final void watch(Path path, EventAction action) {
        watched.add(copier.watch().watch(path, event -> {
            try {
                action.heard(event);
            } catch (IOException | RuntimeException e) {
                failSoon(e);
            }
        }));
    }

    /** For a constructor that fails. */
    protected final void unwatch() {
        watched.forEach(DirectoryWatch.WatchedFile::close);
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

    protected final boolean owesBarrier() {
        return !barriers.isEmpty();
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
