package io.rowtail.wal;

import static java.util.Objects.requireNonNull;

import io.rowtail.Threads;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Follows one database's log for all of its sinks in this JVM, and works the {@link Pin}.
 *
 * <p>Under an account that must not create the side files, the log starts <em>at rest</em>: the wal-index is missing, or
 * may be left over from a power cut, and holding its dead-man lock would make the application trust it. Once it is seen
 * to change, a running SQLite has vouched for it.
 */
final class Log {
    /** What the copier should do next. */
    enum Pace {
        IDLE,
        /** Look again soon. */
        ACTIVE,
        /** Look again at once: there is more to copy, or a chance to let the log reset is about to come and go. */
        URGENT
    }

    private static final long ACTIVE_NANOS = 20_000_000;
    private static final long URGENT_NANOS = 1_000_000;
    private static final long CHECK_NANOS = 1_000_000_000;
    private static final long CHECK_NANOS_PER_LOG = 4_000_000;
    private static final long PROBE_NANOS_PER_LOG = 300_000;
    private static final long TORN_NANOS = 20_000_000;

    private static final Executor WAITERS = Threads.pool("rowtail-pin", 4);

    private record Live(ShmFile shm, WalIndex index, WalFile wal, Pin pin) {}

    private final DatabaseFiles files;
    private final Watchdog watchdog;
    private final Handover handover = new Handover();
    private final List<Tail> tails = new CopyOnWriteArrayList<>();
    private final List<Tail> barriers = new ArrayList<>();
    private final Committed atRest;
    private @Nullable Live live;
    private volatile WalIndex.Header header;
    private long fingerprint;
    /** Whether the last poll left nothing to do. */
    private boolean settled;

    private boolean nothingDiscarded;
    private long movedAt = System.nanoTime() - 2 * ACTIVE_NANOS;
    private long checkedAt = System.nanoTime();
    private long probedAt = checkedAt;
    /** The header up to which every sink has copied, if that is all. */
    private WalIndex.@Nullable Header copiedAt;

    private volatile boolean isWaiting;
    private WalIndex.@Nullable Header unpinnedAt;

    /** @param connected whether a connection of this process keeps the wal-index alive */
    Log(DatabaseFiles files, boolean connected) throws IOException {
        this.files = files;
        watchdog = new Watchdog(files);
        WalIndex index = index();
        fingerprint = index == null ? 0 : index.fingerprint();
        atRest = connected && goLive() ? new Committed(WalFile.EMPTY, null) : files.committed();
        header = atRest.log();
    }

    private @Nullable WalIndex index() throws IOException {
        ShmFile shm = files.shm();
        return shm == null ? null : shm.index();
    }

    private boolean goLive() throws IOException {
        ShmFile shm = files.shm();
        WalIndex index = index();
        WalFile wal = files.wal();
        if (shm != null && index != null && wal != null && shm.tryLock(WalIndex.DEAD_MAN_LOCK)) {
            live = new Live(shm, index, wal, new Pin(shm, index));
        }
        return live != null;
    }

    Path directory() {
        return requireNonNull(files.path().getParent());
    }

    /** Whether a checkpoint could be waiting for the pin without having written anything. */
    synchronized boolean mayBeInTheWay() {
        return live != null && live.pin.isBehind(header.frames());
    }

    long bytes() {
        return WalFile.bytes(header);
    }

    synchronized void add(Tail tail) {
        tails.add(tail);
        copiedAt = null;
        settled = false;
        Copier.add(this);
    }

    synchronized void requestBarrier(Tail tail) {
        barriers.add(tail);
        settled = false;
        Copier.sweepNow();
    }

    /** On return the sink hears nothing more. */
    synchronized void remove(Tail tail) throws IOException {
        tails.remove(tail);
        barriers.remove(tail);
        if (tails.isEmpty()) {
            Copier.remove(this);
            if (live != null) {
                live.pin.release();
            }
        }
    }

    /** Copies what is new. The more logs there are in the {@code crowd}, the less often each asks the file system. */
    synchronized Pace poll(long now, int crowd, byte[] buffer) {
        try {
            if (tails.isEmpty()) {
                return Pace.IDLE;
            }
            if (files.isRetired()) {
                throw new GapException("its locks may have been lost");
            }
            boolean check = now - checkedAt > Math.max(CHECK_NANOS, crowd * CHECK_NANOS_PER_LOG);
            long probeNanos = live == null ? crowd * PROBE_NANOS_PER_LOG : ACTIVE_NANOS + crowd * CHECK_NANOS_PER_LOG;
            if (now - probedAt > probeNanos || (live == null && !settled)) {
                probedAt = now;
                watchdog.checkIdentity();
                if (live == null) {
                    wake();
                }
            }
            checkedAt = check ? now : checkedAt;
            return live != null ? pollLive(live, now, check, buffer) : pollAtRest(check, buffer);
        } catch (IOException | RuntimeException | Error e) {
            files.retire();
            tails.forEach(tail -> stop(tail, e));
            return Pace.IDLE;
        }
    }

    private void wake() throws IOException {
        WalIndex index = index();
        if (index != null && index.fingerprint() != fingerprint && index.header() != null && goLive()) {
            settled = false;
            requireNonNull(live).pin.blockResets();
            nothingDiscarded = watchdog.forgive();
        }
    }

    private Pace pollAtRest(boolean check, byte[] buffer) throws IOException {
        if (check || !settled) {
            watchdog.checkAtRest();
            watchdog.checkSideFiles();
            settled = copy(files.wal(), atRest, buffer);
        }
        return settled ? Pace.IDLE : Pace.URGENT;
    }

    private Pace pollLive(Live log, long now, boolean check, byte[] buffer) throws IOException {
        long current = log.index.fingerprint();
        boolean moved = current != fingerprint;
        if (check || !barriers.isEmpty()) {
            watchdog.checkSideFiles();
        }
        // A commit after a quiet spell may be the first to a file that was restored meanwhile.
        if (check || !barriers.isEmpty() || (moved && now - movedAt > ACTIVE_NANOS)) {
            watchdog.checkMainFile(log.shm, log.index);
        }
        if (moved || !settled) {
            fingerprint = current;
            movedAt = moved ? now : movedAt;
            settled = false;
            if (!step(log, now, buffer)) {
                return Pace.URGENT;
            }
        } else {
            log.pin.makeWay(header.frames());
        }
        if (!log.pin.blocksCheckpoints() && handover.shouldSpin(log.index.backfilled(), now)) {
            return Pace.URGENT;
        }
        return isWaiting || now - movedAt < ACTIVE_NANOS ? Pace.ACTIVE : Pace.IDLE;
    }

    /** Returns false if there is more to copy. */
    private boolean step(Live log, long now, byte[] buffer) throws IOException {
        WalIndex.Header seen = log.index.header();
        boolean joining = copiedAt == null && tails.stream().anyMatch(tail -> !tail.hasStarted());
        boolean isStill = seen != null && seen.frames() == log.index.backfilled() && log.pin.blocksCheckpoints();
        if (seen != null && (joining || !(isStill || seen.equals(unpinnedAt)))) {
            if (!log.pin.blockResets() && joining) {
                return true;
            }
            seen = log.index.header(); // It may have reset just before.
        }
        if (seen == null) {
            if (now - movedAt > TORN_NANOS) {
                log.pin.allowRecovery();
            }
            return now - movedAt > URGENT_NANOS;
        }
        header = seen;
        boolean copied = copy(log.wal, new Committed(seen, log.index), buffer);
        copiedAt = copied ? seen : null;
        boolean resettable = log.index.backfilled() == seen.frames();
        if (resettable) {
            allowReset(log);
        }
        watchdog.observe(log.index);
        boolean checkpointing = handover.observe(seen, log.index.backfillAttempted(), now);
        if (log.pin.blocksCheckpoints()) {
            if (watchdog.isBlind()) {
                watchdog.checkMainFile(log.shm, log.index);
            }
        } else if (handover.isOverdue(seen, copied)) {
            log.pin.release();
            unpinnedAt = seen;
        } else if (checkpointing && !handover.isSpinningsTurn() && !isWaiting) {
            isWaiting = true;
            WAITERS.execute(() -> awaitCheckpoint(log));
        }
        settled = copied && resettable == log.pin.blocksCheckpoints();
        return copied;
    }

    private synchronized void allowReset(Live log) throws IOException {
        if (copiedAt != null && !tails.isEmpty()) {
            watchdog.observe(log.index);
            log.pin.allowReset(copiedAt);
            settled = false;
        }
    }

    /** A checkpoint holds lock 0 while it runs. */
    private void awaitCheckpoint(Live log) {
        try {
            log.shm.lock(WalIndex.READ_LOCK_0);
            try {
                allowReset(log);
            } finally {
                log.shm.unlock(WalIndex.READ_LOCK_0);
            }
        } catch (IOException e) {
            files.retire(); // Usually because they were closed meanwhile.
        } finally {
            Copier.tickNow(); // If that was too late, the next checkpoint is about to begin.
            isWaiting = false;
        }
    }

    private boolean copy(@Nullable WalFile wal, Committed committed, byte[] buffer) {
        boolean copied = true;
        for (Tail tail : tails) {
            try {
                if (!tail.advance(wal, committed, nothingDiscarded, buffer)) {
                    copied = false;
                } else if (barriers.remove(tail)) {
                    tail.passBarrier();
                }
            } catch (GapException gap) {
                throw gap;
            } catch (IOException | RuntimeException e) {
                stop(tail, e); // One sink's full disk is no concern of the others.
            }
        }
        nothingDiscarded = false;
        return copied;
    }

    private void stop(Tail tail, Throwable cause) {
        try {
            remove(tail);
        } catch (IOException e) {
            cause.addSuppressed(e);
        }
        tail.sink.stopped(cause);
    }
}
