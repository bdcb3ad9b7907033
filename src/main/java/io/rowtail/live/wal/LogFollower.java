package io.rowtail.live.wal;

import static io.rowtail.live.files.GapException.Kind.MISSED;
import static io.rowtail.live.files.GapException.Kind.OVERWRITTEN;
import static java.util.Objects.requireNonNull;

import io.rowtail.format.WalPosition;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.FileMode;
import io.rowtail.live.files.GapException;
import io.rowtail.live.files.ShmFile;
import io.rowtail.live.files.WalFile;
import io.rowtail.live.files.WalIndex;
import io.rowtail.live.follow.CommitFollower;
import io.rowtail.live.follow.CommitSink;
import io.rowtail.live.follow.Copier;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Follows a write-ahead log. Each step reads what is committed, has the {@link MainFileCheck} prove that it applies to the
 * same database, and then copies it.
 */
public final class LogFollower extends CommitFollower {
    private static final long ACTIVE_NANOS = 20_000_000;
    private static final long URGENT_NANOS = 1_000_000;
    private static final long LOOK_NANOS_PER_LOG = 4_000_000;
    private static final long UNWATCHED_LOOK_NANOS_PER_LOG = 300_000;
    private static final long UNREADABLE_NANOS = 1_000_000_000;
    /** Enough to outrun any writer, and little enough that other databases get their turn. */
    private static final int BUFFERS_PER_TURN = 16;

    private final ExpectedPages expected;
    private final LogSequence logs;
    private final MainFileCheck mainFile;
    private final boolean isWatched;
    private final Map<CommitSink, SinkCursor> cursors = new LinkedHashMap<>();

    private volatile @Nullable Pin pin;
    /** What the sinks may copy. Null before the first step. */
    private volatile @Nullable CommittedLog trusted;

    private @Nullable CommittedLog lastSeen;
    private @Nullable GapException gapAhead;
    private boolean isCopied;
    private boolean needsProof;
    private boolean mayResume;
    private long movedAt = System.nanoTime();
    private long lookedAt = movedAt;
    private long askedAt = movedAt;

    public LogFollower(DatabaseFiles files, Copier copier, FileMode mode) throws IOException {
        super(files, copier, mode);
        expected = new ExpectedPages(mode.pageSize());
        logs = new LogSequence(files, copier.watch(), this::wake, lookedAt);
        isWatched = logs.isWatched();
        mainFile = new MainFileCheck(files, logs, expected, mode.pageSize());
    }

    @Override
    protected void joined(CommitSink sink, @Nullable WalPosition resumeAt) {
        cursors.put(sink, new SinkCursor(sink, resumeAt));
        isCopied = false;
    }

    @Override
    protected void left(CommitSink sink) {
        cursors.remove(sink);
    }

    @Override
    protected void release() throws IOException {
        try (logs) {
            unpin();
        }
    }

    @Override
    public void scanned(int first, int count, byte[] pages) {
        expected.scanned(first, count, pages);
    }

    @Override
    public long walBytes() {
        return WalFile.bytes(committed().log());
    }

    @Override
    public void tendLocks() {
        Pin held = pin;
        try {
            if (held != null) {
                held.tend();
            }
        } catch (IOException | RuntimeException | Error e) {
            failSoon(e);
        }
    }

    @Override
    public boolean mayBeInTheWay() {
        Pin held = pin;
        return held != null && held.isMisplaced();
    }

    private CommittedLog committed() {
        CommittedLog log = trusted;
        return log != null ? log : CommittedLog.EMPTY;
    }

    @Override
    protected Pace follow(long now, int crowd, boolean prompted, byte[] buffer) throws IOException {
        try {
            return followOnce(now, crowd, prompted, buffer);
        } catch (GapException gap) {
            // With no connection open, side files that stay in place and change are being copied, perhaps one by one.
            ShmFile shm = logs.current().isRemoved() ? null : logs.current().shm();
            if (gap.kind() == MISSED && !hasEnded() && shm != null && shm.use() == ShmFile.Use.ABANDONED) {
                throw new GapException(OVERWRITTEN, "its log changed while no connection was open");
            }
            throw gap;
        }
    }

    private Pace followOnce(long now, int crowd, boolean prompted, byte[] buffer) throws IOException {
        if (gapAhead != null) {
            copy(committed(), false, buffer);
            if (!hasBacklog(committed())) {
                throw gapAhead;
            }
            return Pace.URGENT;
        }
        mainFile.polled(now);
        long lookNanos = isWatched ? ACTIVE_NANOS + crowd * LOOK_NANOS_PER_LOG : crowd * UNWATCHED_LOOK_NANOS_PER_LOG;
        if (prompted || now - lookedAt > lookNanos) {
            lookedAt = now;
            logs.look(now, false);
            needsProof = true;
        }
        CommittedLog seen = logs.current().committed();
        boolean moved = seen == null ? lastSeen != null : !seen.equals(lastSeen);
        movedAt = moved ? now : movedAt;
        lastSeen = seen;
        if (seen == null) {
            return awaitReadable(now);
        }
        if (moved || needsProof || !isCopied || logs.isBetweenLogs()) {
            if (!step(seen, now, buffer)) {
                return Pace.URGENT;
            }
        } else if (mayBeInTheWay()) {
            tendLocks();
        }
        Pin held = pin;
        if (held != null && held.shouldSpin()) {
            tendLocks();
            return Pace.URGENT;
        }
        return now - movedAt < ACTIVE_NANOS || (held != null && held.isAwaitingCheckpoint()) ? Pace.ACTIVE : Pace.IDLE;
    }

    /** The wal-index is torn for an instant at each commit. Any longer, and something else is going on. */
    private Pace awaitReadable(long now) throws IOException {
        tendLocks();
        long waited = now - movedAt;
        if (waited > UNREADABLE_NANOS && now - askedAt > UNREADABLE_NANOS) {
            askedAt = now;
            if (files.lock().isLockedExclusively()) {
                pause("the application has locked it exclusively, as with locking_mode=EXCLUSIVE or vfs=unix-excl");
            } else {
                logs.look(now, false); // It may have just closed.
                if (logs.current().committed() == null) {
                    throw new GapException(OVERWRITTEN, "its log or wal-index was written from outside SQLite");
                }
            }
        }
        return waited < URGENT_NANOS ? Pace.URGENT : waited < ACTIVE_NANOS ? Pace.ACTIVE : Pace.IDLE;
    }

    /** Returns false if there is more to do. */
    private boolean step(CommittedLog seen, long now, byte[] buffer) throws IOException {
        pause(null);
        placePin(seen);
        CommittedLog last = trusted;
        boolean wasReset = last != null && last.log().salts() != seen.log().salts();
        if (last != null && wasReset && hasBacklog(last)) {
            // The new log overwrites the old one from its start, so the rest may still be there.
            copy(last, false, buffer);
            return false;
        }
        if (seen.log().frames() > 0 && seen.log().pageSize() != mode().pageSize()) {
            throw new GapException(OVERWRITTEN, "its page size has changed");
        }
        int readAfter = seen.backfilled();
        boolean isFresh = !mainFile.isComparing();
        if (last == null) {
            readAfter = mainFile.start(seen, now, buffer);
            mayResume = readAfter < seen.backfilled() || seen.backfilled() == 0;
        } else {
            if (wasReset) {
                proveReset(last, seen);
            }
            needsProof |= wasReset || !seen.log().equals(last.log()) || seen.backfilled() != last.backfilled();
            if (needsProof && !proves(last, seen, now, buffer)) {
                return false;
            }
        }
        needsProof = !isFresh;
        trusted = seen;
        for (SinkCursor cursor : cursors.values()) {
            if (cursor.position() == null) {
                cursor.start(logs.current().wal(), seen, readAfter, mayResume);
            }
        }
        if (copy(seen, isFresh, buffer) && !hasEnded() && logs.advance()) {
            unpin();
            startLog(WalFile.EMPTY, null);
        }
        needsProof |= logs.isBetweenLogs();
        return hasEnded() || (isCopied && !needsProof);
    }

    private boolean proves(CommittedLog last, CommittedLog seen, long now, byte[] buffer) throws IOException {
        try {
            return mainFile.proves(seen, now, buffer);
        } catch (GapException gap) {
            if (last.log().salts() != seen.log().salts() || !hasBacklog(last)) {
                throw gap;
            }
            gapAhead = gap; // What was proven before still arrives commit by commit.
            return false;
        }
    }

    /** The pin comes first in every step, since the log may be about to reset. */
    private void placePin(CommittedLog seen) throws IOException {
        LogFiles log = logs.current();
        ShmFile shm = log.shm();
        if (shm == null || seen.index() == null || log.isRemoved()) {
            unpin();
            return;
        }
        Pin held = pin != null
                ? pin
                : new Pin(
                        files,
                        shm,
                        requireNonNull(log.wal()),
                        copier.waiters(),
                        () -> copier.wake(this),
                        this::failSoon);
        pin = held;
        held.update(progress());
        held.tend();
        if (log.isLive()) {
            files.lock().keepIndex(shm);
        }
    }

    private void unpin() throws IOException {
        Pin held = pin;
        pin = null;
        if (held != null) {
            held.close();
        }
    }

    private PinPolicy.Progress progress() {
        WalIndex.Header log = committed().log();
        int copied = log.frames();
        for (SinkCursor cursor : cursors.values()) {
            WalPosition position = cursor.position();
            copied = Math.min(copied, position == null ? PinPolicy.Progress.NOT_BEGUN : position.frame());
        }
        return new PinPolicy.Progress(log.salts(), log.frames(), copied);
    }

    private boolean hasBacklog(CommittedLog log) {
        for (SinkCursor cursor : cursors.values()) {
            if (cursor.isBehind(log)) {
                return true;
            }
        }
        return false;
    }

    /** Proves that the new log holds every commit since the last that was seen of the old one. */
    private void proveReset(CommittedLog old, CommittedLog fresh) throws IOException {
        WalFile wal = requireNonNull(logs.current().wal());
        // The wal-index counts transactions across resets. It starts from 0 after a recovery, and so does a new one.
        int counted = old.index() == null ? 0 : old.log().change();
        boolean isComplete = fresh.index() != null
                ? wal.holdsTransactions(fresh.log(), fresh.log().change() - counted)
                : old.log().salts() == 0 && !wal.wasReset();
        // SQLite discards commits only after a checkpoint.
        if (!isComplete && !mainFile.isUntouched()) {
            throw new GapException(MISSED, "its log was reset before all of it was copied");
        }
        WalIndex.Header log = fresh.log();
        startLog(new WalIndex.Header(counted, new WalPosition(log.salts(), 0, 0), false, 0, 0), fresh.index());
    }

    private void startLog(WalIndex.Header empty, @Nullable WalIndex index) {
        trusted = new CommittedLog(empty, 0, 0, index);
        expected.startLog(0);
        cursors.values().forEach(cursor -> cursor.startLog(empty.salts()));
        mayResume = true;
        needsProof = true;
    }

    /** Returns whether every sink has reached the log's end. */
    private boolean copy(CommittedLog log, boolean passesBarriers, byte[] buffer) throws IOException {
        WalFile wal = logs.current().wal();
        for (int turn = 0; wal != null && turn < BUFFERS_PER_TURN && hasBacklog(log); turn++) {
            copier.beforeWriting();
            copyBuffer(wal, log, buffer);
        }
        isCopied = true;
        forEachSink(sink -> {
            SinkCursor cursor = requireNonNull(cursors.get(sink));
            if (!cursor.flush(log.log())) {
                isCopied = false;
            } else if (passesBarriers && takeBarrier(sink)) {
                expected.complete();
                sink.barrier(requireNonNull(cursor.position()));
            }
        });
        Pin held = pin;
        if (held != null) {
            held.update(progress());
            held.tend();
        }
        return isCopied;
    }

    /** Sinks that are level with each other share one reading of the frames. */
    private void copyBuffer(WalFile wal, CommittedLog log, byte[] buffer) {
        WalFile.@Nullable Batch[] read = {null};
        forEachSink(sink -> {
            SinkCursor cursor = requireNonNull(cursors.get(sink));
            if (cursor.isBehind(log)) {
                WalFile.Batch batch = read[0];
                if (batch == null || !batch.from().equals(cursor.position())) {
                    read[0] = null; // A read that fails has overwritten the buffer too.
                    batch = wal.read(log.log(), log.index(), requireNonNull(cursor.position()), buffer);
                    batch.forEach(expected::copied);
                    read[0] = batch;
                }
                cursor.take(batch);
            }
        });
    }
}
