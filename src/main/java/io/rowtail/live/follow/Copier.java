package io.rowtail.live.follow;

import io.rowtail.format.WalPosition;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.DirectoryWatch;
import io.rowtail.live.files.FileMode;
import io.rowtail.live.files.GapException;
import io.rowtail.live.files.WalFile;
import io.rowtail.live.follow.CommitFollower.PollPace;
import io.rowtail.support.Scheduler;
import io.rowtail.support.Threads;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that copies all logs in the JVM. It runs while there are any. Waking up is what costs, so it polls each
 * follower no more often than the {@link PollPace} that it asks for, and otherwise waits for the {@link DirectoryWatch}.
 */
public final class Copier {
    private static final System.Logger LOG = System.getLogger(Copier.class.getName());
    private static final long BRISK_TICK_NANOS = 200_000;
    private static final long TICK_NANOS = 1_000_000;
    private static final long POLL_NANOS = 7_000_000;
    private static final long POLL_NANOS_PER_LOG = 40_000;
    private static final long ROUND_NANOS = 1_000_000_000;
    private static final long ROUND_NANOS_PER_LOG = 10_000_000;
    private static final long SPARE_NANOS = 4_000_000;
    /** It never sleeps for longer, so that it can tell when it has been kept from running. */
    private static final long NAP_NANOS = 150_000_000;
    /** Less is too short to copy a checkpointed file elsewhere, change it there, and copy it back. */
    private static final long ABSENCE_NANOS = 200_000_000;

    public interface Factory {
        CommitFollower start() throws IOException;
    }

    private final Map<DatabaseFiles, CommitFollower> followers = new ConcurrentHashMap<>();
    private final Queue<CommitFollower> woken = new ConcurrentLinkedQueue<>();
    private final Scheduler scheduler;
    private final DirectoryWatch watch;
    private final StallGuard guard;
    private volatile @Nullable Thread thread;

    // These belong to the thread.
    private final Set<CommitFollower> due = new LinkedHashSet<>();
    private final Set<CommitFollower> polling = new LinkedHashSet<>();
    private final List<CommitFollower> urgent = new ArrayList<>();
    private final List<CommitFollower> active = new ArrayList<>();
    private long tickNanos;
    private long awakeSince;
    private long ranAt;

    /** @param scheduler the clock of all followers, and threads that may wait for a checkpoint's lock */
    public Copier(Scheduler scheduler) {
        this.scheduler = scheduler;
        watch = new DirectoryWatch(scheduler);
        guard = new StallGuard(followers.values(), scheduler, Threads.pool("rowtail-guard", 1));
    }

    /** Adds a sink to the database's follower, which is started if there is none. */
    public CommitFollower join(
            DatabaseFiles files, FileMode mode, Factory factory, CommitSink sink, @Nullable WalPosition resumeAt)
            throws IOException {
        while (true) {
            CommitFollower follower = followers.get(files);
            if (follower == null) {
                CommitFollower started = factory.start();
                if (!add(started)) {
                    started.end();
                }
            } else if (!follower.mode().equals(mode)) {
                throw new GapException(GapException.Kind.OVERWRITTEN, "its journal mode or page size has changed");
            } else if (follower.add(sink, resumeAt)) {
                return follower;
            }
        }
    }

    private synchronized boolean add(CommitFollower follower) {
        boolean isNew = followers.putIfAbsent(follower.files(), follower) == null;
        if (thread == null) {
            Thread started = new Thread(this::run, "rowtail-copier");
            started.setDaemon(true);
            thread = started;
            started.start();
        }
        return isNew;
    }

    public void remove(CommitFollower follower) {
        followers.remove(follower.files(), follower);
    }

    public boolean follows(DatabaseFiles files) {
        return followers.containsKey(files);
    }

    public DirectoryWatch watch() {
        return watch;
    }

    public Scheduler scheduler() {
        return scheduler;
    }

    /** Has a follower polled at once. */
    public void wake(CommitFollower follower) {
        if (follower.equals(followers.get(follower.files()))) {
            woken.add(follower);
            LockSupport.unpark(thread);
        }
    }

    /** Call it before work that may wait for a disk. */
    public void beforeWriting() {
        guard.arm();
    }

    /** False once the thread has been busy for a few milliseconds, whether with a backlog, a fleet or a slow disk. */
    public boolean hasTimeToSpare() {
        return scheduler.nanoTime() - awakeSince < SPARE_NANOS;
    }

    private void run() {
        byte[] buffer = null;
        do {
            try {
                buffer = buffer != null ? buffer : new byte[WalFile.BUFFER_BYTES];
                copyWhileThereAreLogs(buffer);
            } catch (RuntimeException | Error e) {
                stopAll(e);
            }
        } while (!retire());
    }

    /** A failure outside any one log's turn. None of them may be left pinned, or believing that it is followed. */
    private void stopAll(Throwable cause) {
        for (CommitFollower follower : followers.values()) {
            try {
                follower.stop(cause);
            } catch (RuntimeException | Error e) {
                LOG.log(Level.ERROR, "Could not report a failure to a capture", e);
            }
        }
    }

    private synchronized boolean retire() {
        if (followers.isEmpty()) {
            thread = null;
            woken.clear();
            List.of(due, polling, urgent, active).forEach(Collection::clear);
        }
        return thread == null;
    }

    private void copyWhileThereAreLogs(byte[] buffer) {
        ranAt = scheduler.nanoTime();
        awakeSince = ranAt;
        long nextPoll = ranAt;
        long nextRound = ranAt;
        while (!followers.isEmpty()) {
            long now = now();
            due.addAll(active);
            for (CommitFollower follower; (follower = woken.poll()) != null; ) {
                due.add(follower);
            }
            if (now - nextPoll >= 0) {
                nextPoll = now + Math.max(POLL_NANOS, polling.size() * POLL_NANOS_PER_LOG);
                due.addAll(polling);
            }
            if (now - nextRound >= 0) {
                nextRound = now + Math.max(ROUND_NANOS, followers.size() * ROUND_NANOS_PER_LOG);
                due.addAll(followers.values());
            }
            guard.tickBegins(now);
            tick(now, buffer);
            guard.tickEnds();
            if (urgent.isEmpty() && woken.isEmpty()) {
                LockSupport.parkNanos(!active.isEmpty() ? tickNanos : polling.isEmpty() ? NAP_NANOS : nextPoll - now());
                awakeSince = scheduler.nanoTime();
            }
        }
    }

    /** The time. If the thread has been away for long, every follower hears of that first. */
    private long now() {
        long now = scheduler.nanoTime();
        long absence = now - ranAt;
        ranAt = now;
        if (absence > ABSENCE_NANOS) {
            followers.values().forEach(follower -> follower.wentUnwatched(absence));
        }
        return now;
    }

    private void tick(long start, byte[] buffer) {
        int crowd = followers.size();
        active.clear();
        urgent.clear();
        tickNanos = TICK_NANOS;
        for (CommitFollower follower : due) {
            PollPace pace = follower.poll(now(), crowd, buffer);
            if (pace == PollPace.POLLING) {
                polling.add(follower);
            } else {
                polling.remove(follower);
            }
            tickNanos = pace == PollPace.BRISK ? BRISK_TICK_NANOS : tickNanos;
            if (pace.compareTo(PollPace.ACTIVE) >= 0) {
                active.add(follower);
            }
            if (pace == PollPace.URGENT) {
                urgent.add(follower);
            }
        }
        due.clear();
        for (long now = start; !urgent.isEmpty() && (now = now()) - start < TICK_NANOS; ) {
            for (int i = urgent.size() - 1; i >= 0; i--) {
                if (urgent.get(i).poll(now, crowd, buffer) != PollPace.URGENT) {
                    urgent.remove(i);
                }
            }
        }
    }
}
