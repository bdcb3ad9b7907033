package io.rowtail.live.follow;

import io.rowtail.Threads;
import io.rowtail.format.WalPosition;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.DirectoryWatch;
import io.rowtail.live.files.FileMode;
import io.rowtail.live.files.GapException;
import io.rowtail.live.files.WalFile;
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
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that copies all logs in the JVM. It runs while there are any. Looking at a quiet log is one small read,
 * so it polls: all of them at each sweep, and those that moved lately at each tick. Waking up is what costs, so while
 * all logs are quiet it dozes, and has the {@link DirectoryWatch} wake it at the first write.
 */
public final class Copier {
    private static final System.Logger LOG = System.getLogger(Copier.class.getName());
    private static final long TICK_NANOS = 1_000_000;
    private static final long SWEEP_NANOS = 7_000_000;
    private static final long SWEEP_NANOS_PER_LOG = 40_000;
    private static final long SPARE_NANOS = 4_000_000;
    /** A log that goes unwatched for much longer has its main file compared whole at the next checkpoint. */
    private static final long DOZE_NANOS = 150_000_000;

    private static final long QUIET_NANOS = 500_000_000;

    public interface Factory {
        CommitFollower start() throws IOException;
    }

    private enum Rest {
        AWAKE,
        /** Writes wake it. It keeps sweeping for a while, since a commit shows only some time after its last write. */
        LISTENING,
        CANNOT_LISTEN
    }

    private final Map<DatabaseFiles, CommitFollower> followers = new ConcurrentHashMap<>();
    private final Queue<CommitFollower> woken = new ConcurrentLinkedQueue<>();
    private final DirectoryWatch watch = new DirectoryWatch();
    private final Executor waiters = Threads.pool("rowtail-pin", 4);
    private final StallGuard guard = new StallGuard(followers.values(), Threads.pool("rowtail-guard", 1));
    private volatile @Nullable Thread thread;
    private volatile boolean sweepRequested;

    // These belong to the thread.
    private final List<CommitFollower> urgent = new ArrayList<>();
    private Set<CommitFollower> active = new LinkedHashSet<>();
    private Rest rest = Rest.AWAKE;
    private long awakeSince;
    private long stirredAt;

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
        if (thread == null) {
            Thread started = new Thread(this::run, "rowtail-copier");
            started.setDaemon(true);
            started.start();
            thread = started;
        }
        sweepNow();
        return followers.putIfAbsent(follower.files(), follower) == null;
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

    /** For threads that wait on a lock. */
    public Executor waiters() {
        return waiters;
    }

    /** Has a follower polled at once. */
    public void wake(CommitFollower follower) {
        if (follower.equals(followers.get(follower.files()))) {
            woken.add(follower);
            LockSupport.unpark(thread);
        }
    }

    private void sweepNow() {
        sweepRequested = true;
        LockSupport.unpark(thread);
    }

    /** Call it before work that may wait for a disk. */
    public void beforeWriting() {
        guard.arm();
    }

    /** False once the thread has been busy for a few milliseconds, whether with a backlog, a fleet or a slow disk. */
    public boolean hasTimeToSpare() {
        return System.nanoTime() - awakeSince < SPARE_NANOS;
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
        thread = followers.isEmpty() ? null : thread;
        return thread == null;
    }

    private void copyWhileThereAreLogs(byte[] buffer) {
        long nextSweep = System.nanoTime();
        awakeSince = nextSweep;
        while (!followers.isEmpty()) {
            long now = System.nanoTime();
            boolean asked = sweepRequested;
            boolean sweep = asked || now - nextSweep >= 0;
            if (asked) {
                sweepRequested = false;
                nextSweep = now + TICK_NANOS; // A write is not yet a commit.
            } else if (sweep) {
                nextSweep = now + Math.max(SWEEP_NANOS, followers.size() * SWEEP_NANOS_PER_LOG);
            }
            for (CommitFollower follower; (follower = woken.poll()) != null; ) {
                active.add(follower);
            }
            guard.tickBegins(now);
            tick(sweep ? followers.values() : active, now, buffer);
            guard.tickEnds();
            if (asked || !active.isEmpty()) {
                stir(now);
            } else if (sweep && mayDoze(now)) {
                nextSweep = Math.max(nextSweep, now + DOZE_NANOS);
            }
            if (urgent.isEmpty() && woken.isEmpty()) {
                LockSupport.parkNanos(active.isEmpty() ? nextSweep - System.nanoTime() : TICK_NANOS);
                awakeSince = System.nanoTime();
            }
        }
        stir(System.nanoTime());
        woken.clear();
        active.clear();
    }

    private void stir(long now) {
        stirredAt = now;
        rest = Rest.AWAKE;
    }

    private boolean mayDoze(long now) {
        if (rest == Rest.AWAKE && now - stirredAt > QUIET_NANOS) {
            rest = watch.atNextWrite(this::sweepNow) ? Rest.LISTENING : Rest.CANNOT_LISTEN;
        }
        return rest == Rest.LISTENING
                && now - stirredAt > 2 * QUIET_NANOS
                && followers.values().stream().noneMatch(CommitFollower::mayBeInTheWay);
    }

    private void tick(Collection<CommitFollower> due, long start, byte[] buffer) {
        int crowd = followers.size();
        active = new LinkedHashSet<>();
        urgent.clear();
        for (CommitFollower follower : due) {
            CommitFollower.Pace pace = follower.poll(System.nanoTime(), crowd, buffer);
            if (pace != CommitFollower.Pace.IDLE) {
                active.add(follower);
            }
            if (pace == CommitFollower.Pace.URGENT) {
                urgent.add(follower);
            }
        }
        for (long now = start; !urgent.isEmpty() && (now = System.nanoTime()) - start < TICK_NANOS; ) {
            for (int i = urgent.size() - 1; i >= 0; i--) {
                if (urgent.get(i).poll(now, crowd, buffer) != CommitFollower.Pace.URGENT) {
                    urgent.remove(i);
                }
            }
        }
    }
}
