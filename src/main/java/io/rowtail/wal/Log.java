package io.rowtail.wal;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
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

    /**
     * Past this size the application's WAL matters more than single commits. The pin then lets go during a checkpoint,
     * if all is copied. That loses nothing unless this thread stalls, and then the gap is caught up.
     */
    private static final long OVERSIZE_BYTES = 48 << 20;
    /** After this many missed resets it lets go even if the copy is behind. */
    private static final int HOPELESS_MISSES = 8;

    private static final long ACTIVE_NANOS = 20_000_000;
    private static final long URGENT_NANOS = 1_000_000;
    private static final long CHECKPOINT_NANOS = 100_000_000;
    private static final long CHECK_NANOS = 1_000_000_000;
    private static final long CHECK_NANOS_PER_LOG = 4_000_000;
    private static final long PROBE_NANOS_PER_LOG = 300_000;
    private static final long TORN_NANOS = 20_000_000;

    private record Live(ShmFile shm, WalIndex index, WalFile wal, Pin pin) {}

    private final DatabaseFiles files;
    private final Watchdog watchdog;
    private final List<Tail> tails = new CopyOnWriteArrayList<>();
    private final Committed atRest;
    private @Nullable Live live;
    private volatile WalIndex.Header header;
    private long fingerprint;
    /** Whether the last poll left nothing to do. */
    private boolean settled;

    private boolean nothingDiscarded;
    private long movedAt = System.nanoTime() - CHECKPOINT_NANOS;
    private long checkedAt = System.nanoTime();
    private long probedAt = checkedAt;
    /** The last frame at which a checkpoint took in the whole log, and at how many that has happened since a reset. */
    private int fullCheckpointAt;

    private int fullCheckpoints;
    private long fullCheckpointSeenAt;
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

    long bytes() {
        return WalFile.bytes(header);
    }

    synchronized void add(Tail tail) {
        tails.add(tail);
        settled = false;
        Copier.add(this);
    }

    synchronized void requestBarrier(Tail tail) {
        tail.barrierRequested = true;
        settled = false;
        Copier.sweepNow();
    }

    /** On return the sink hears nothing more. */
    synchronized void remove(Tail tail) throws IOException {
        tails.remove(tail);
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
            long probeNanos = crowd * (live == null ? PROBE_NANOS_PER_LOG : CHECK_NANOS_PER_LOG);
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
            settled = copy(files.wal(), atRest, barriers(), buffer);
        }
        return settled ? Pace.IDLE : Pace.URGENT;
    }

    private Pace pollLive(Live log, long now, boolean check, byte[] buffer) throws IOException {
        long current = log.index.fingerprint();
        boolean moved = current != fingerprint;
        List<Tail> barriers = settled ? List.of() : barriers();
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
            if (!step(log, now, barriers, buffer)) {
                return Pace.URGENT;
            }
        } else {
            log.pin.makeWay(header.frames());
        }
        if (fullCheckpoints > 1 && !log.pin.blocksCheckpoints()) {
            // A reset was missed, so the writer is fast: the next chance will last microseconds.
            boolean running = log.index.backfilled() < fullCheckpointAt;
            if (now - fullCheckpointSeenAt < (running ? CHECKPOINT_NANOS : URGENT_NANOS)) {
                return Pace.URGENT;
            }
        }
        return now - movedAt < ACTIVE_NANOS ? Pace.ACTIVE : Pace.IDLE;
    }

    /** Returns false if there is more to copy. */
    private boolean step(Live log, long now, List<Tail> barriers, byte[] buffer) throws IOException {
        WalIndex.Header seen = log.index.header();
        boolean joining = tails.stream().anyMatch(tail -> !tail.hasStarted());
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
        if (seen.salts() != header.salts()) {
            fullCheckpoints = 0;
            fullCheckpointAt = 0;
        }
        header = seen;
        boolean copied = copy(log.wal, new Committed(seen, log.index), barriers, buffer);
        boolean resettable = log.index.backfilled() == seen.frames();
        boolean wasAllowed = log.pin.blocksCheckpoints();
        watchdog.observe(log.index);
        if (copied && resettable) {
            log.pin.allowReset(seen);
        }
        if (log.pin.blocksCheckpoints() && !wasAllowed) {
            watchdog.checkMainFile(log.shm, log.index);
        }
        countFullCheckpoints(log.index.backfillAttempted(), now);
        if (fullCheckpoints > (copied ? 1 : HOPELESS_MISSES)
                && (fullCheckpointAt == seen.frames() || !copied)
                && WalFile.bytes(seen) > OVERSIZE_BYTES
                && !log.pin.blocksCheckpoints()) {
            log.pin.release();
            unpinnedAt = seen;
        }
        settled = copied && resettable == log.pin.blocksCheckpoints();
        return copied;
    }

    private void countFullCheckpoints(int attempted, long now) {
        if (attempted > fullCheckpointAt && attempted >= header.frames()) {
            fullCheckpointAt = attempted;
            fullCheckpointSeenAt = now;
            fullCheckpoints++;
        }
    }

    /** Read before the header, so that a barrier comes after every commit that preceded its request. */
    private List<Tail> barriers() {
        return tails.stream().filter(tail -> tail.barrierRequested).toList();
    }

    private boolean copy(@Nullable WalFile wal, Committed committed, List<Tail> barriers, byte[] buffer) {
        boolean copied = true;
        for (Tail tail : tails) {
            try {
                if (!tail.advance(wal, committed, nothingDiscarded, buffer)) {
                    copied = false;
                } else if (barriers.contains(tail)) {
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
