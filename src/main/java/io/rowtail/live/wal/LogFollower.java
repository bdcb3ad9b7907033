package io.rowtail.live.wal;

import static io.rowtail.live.files.GapException.Kind.OVERWRITTEN;

import io.rowtail.format.WalPosition;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.DirectoryWatch;
import io.rowtail.live.files.FileMode;
import io.rowtail.live.files.GapException;
import io.rowtail.live.files.SideFile;
import io.rowtail.live.files.SideFileQueue;
import io.rowtail.live.files.WalFile;
import io.rowtail.live.follow.CommitFollower;
import io.rowtail.live.follow.CommitSink;
import io.rowtail.live.follow.Copier;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Follows a write-ahead log. Each step reads what is committed, has the {@link MainFileCheck} prove that it applies to the
 * same database, and then copies it.
 */
public final class LogFollower extends CommitFollower {
    private static final long BRIEF_LOG_BYTES = 128 << 10;
    private static final long URGENT_NANOS = 1_000_000;
    private static final long ACTIVE_NANOS = 20_000_000;
    private static final long PATIENCE_NANOS = 1_000_000_000;
    private static final long LOOK_NANOS_PER_LOG = 300_000;

    private sealed interface State {
        /** What the sinks may copy. */
        CommittedLog trusted();
    }

    private record Starting(CommittedLog trusted) implements State {}

    /** @param mayResume false if the main file lacks what this log says that it has */
    private record Following(CommittedLog trusted, boolean mayResume) implements State {}

    /** What was proven before the gap still arrives commit by commit. */
    private record Draining(CommittedLog trusted, GapException gap) implements State {}

    private final PinPlacement pin;
    private final ExpectedPages expected;
    private final FrameDelivery delivery;
    private final LogSequence logs;
    private final MainFileCheck mainFile;
    private final LogContinuity continuity;
    private volatile State state = new Starting(CommittedLog.EMPTY);
    private @Nullable CommittedLog lastSeen;
    /** Whether the application removes its log. It belongs to the watch's thread. */
    private boolean comesAndGoes;

    private long movedAt;
    private long lookedAt;
    private long askedAt;

    public LogFollower(DatabaseFiles files, Copier copier, FileMode mode) throws IOException {
        super(files, copier, mode);
        movedAt = lookedAt = askedAt = copier.scheduler().nanoTime();
        pin = new PinPlacement(files, copier.scheduler(), this::stir, this::failSoon);
        expected = new ExpectedPages(mode.pageSize());
        delivery = new FrameDelivery(expected, this::forEachSink);
        logs = new LogSequence(files, copier.watch(), new SideFileQueue.Observer(this::wake, this::failSoon) {
            @Override
            protected void written(SideFile file) throws IOException {
                logWritten(file);
            }
        });
        mainFile = new MainFileCheck(files, logs, expected, mode.pageSize());
        try {
            logs.start();
            watch(files.shmPath(), this::heardOfIndex);
        } catch (IOException | RuntimeException e) {
            end();
            throw e;
        }
        continuity = new LogContinuity(logs, mainFile);
    }

    /** On the watch's thread, as is the next. */
    private void heardOfIndex(DirectoryWatch.FileEvent event) throws IOException {
        comesAndGoes = comesAndGoes || event == DirectoryWatch.FileEvent.REMOVED;
        if (comesAndGoes && event != DirectoryWatch.FileEvent.WRITTEN) {
            inBurst();
        }
        if (event == DirectoryWatch.FileEvent.REMOVED) {
            logs.closedByLastConnection();
        } else {
            mainFile.glance(copier.scheduler().nanoTime(), 0);
        }
        wake();
    }

    /** A last connection that keeps its log may empty it within a millisecond of the commit. */
    private void logWritten(SideFile file) throws IOException {
        long salts = !comesAndGoes && file.file().readAhead() ? new WalFile(file.file()).salts() : 0;
        if (salts != 0) {
            mainFile.glance(copier.scheduler().nanoTime(), salts);
        }
        stir();
    }

    @Override
    protected void joined(CommitSink sink, @Nullable WalPosition resumeAt) {
        delivery.add(sink, resumeAt);
    }

    @Override
    protected void left(CommitSink sink) {
        delivery.remove(sink);
    }

    @Override
    protected void release() throws IOException {
        try (logs) {
            pin.remove();
        }
    }

    @Override
    public void scanned(int first, int count, byte[] pages) {
        expected.scanned(first, count, pages);
    }

    @Override
    public void wentUnwatched(long nanos) {
        mainFile.wentUnwatched(nanos);
    }

    @Override
    public long walBytes() {
        return WalFile.bytes(state.trusted().log());
    }

    @Override
    public void tendLocks() {
        pin.tend();
    }

    /** A connection that writes more needs the pin before its first checkpoint. */
    @Override
    protected boolean canWait() {
        return files.walPath().toFile().length() < BRIEF_LOG_BYTES;
    }

    @Override
    protected boolean openAhead() throws IOException {
        return logs.openNext();
    }

    @Override
    protected boolean tendEmptyFiles() throws IOException {
        return logs.tendEmptyFiles();
    }

    @Override
    protected PollPace follow(long now, int crowd, boolean prompted, byte[] buffer) throws IOException {
        try {
            if (state instanceof Draining draining) {
                copy(false, buffer);
                if (!delivery.hasBacklog(draining.trusted)) {
                    throw draining.gap;
                }
                return PollPace.URGENT;
            }
            return followOnce(now, crowd, prompted, buffer);
        } catch (GapException gap) {
            throw hasEnded() ? gap : continuity.explain(gap);
        }
    }

    private PollPace followOnce(long now, int crowd, boolean prompted, byte[] buffer) throws IOException {
        boolean wantsLook = mainFile.isInDoubt() || now - stirredAt() > ACTIVE_NANOS;
        if (prompted || now - lookedAt > (wantsLook ? ACTIVE_NANOS + crowd * LOOK_NANOS_PER_LOG : PATIENCE_NANOS)) {
            lookedAt = now;
            logs.look(owesBarrier()); // A new log may have commits before its event arrives.
            mainFile.recheck();
        }
        CommittedLog seen = logs.current().committed();
        boolean moved = seen == null ? lastSeen != null : !seen.equals(lastSeen);
        movedAt = moved ? now : movedAt;
        lastSeen = seen;
        if (seen == null) {
            return awaitReadable(now);
        }
        boolean hasWork = moved || mainFile.isDue() || delivery.hasBacklog(seen) || logs.isBetweenLogs();
        if (hasWork && !step(seen, now, buffer)) {
            return PollPace.URGENT;
        }
        return hasEnded() ? PollPace.IDLE : pace(seen, now);
    }

    private PollPace pace(CommittedLog seen, long now) throws IOException {
        if (pin.isMisplaced() || pin.shouldSpin()) {
            pin.tend();
        }
        if (pin.shouldSpin()) {
            return PollPace.URGENT;
        }
        if (!hearsWrites() || pin.isAwaitingCheckpoint()) {
            return now - movedAt < ACTIVE_NANOS || hearsWrites() ? PollPace.ACTIVE : PollPace.POLLING;
        }
        // A commit or a checkpoint shows in the wal-index only some time after its last write, and with no event.
        WalFile wal = logs.current().wal();
        long quiet = now - stirredAt();
        if (quiet < PATIENCE_NANOS
                && (seen.attempted() > seen.backfilled() || (wal != null && wal.isWrittenPast(seen.log())))) {
            return quiet < ACTIVE_NANOS ? PollPace.ACTIVE : PollPace.POLLING;
        }
        return mainFile.isInDoubt() || pin.isMisplaced() ? PollPace.POLLING : PollPace.IDLE;
    }

    /** The wal-index is torn for an instant at each commit. Any longer, and something else is going on. */
    private PollPace awaitReadable(long now) throws IOException {
        pin.tend();
        long waited = now - movedAt;
        if (waited > PATIENCE_NANOS && now - askedAt > PATIENCE_NANOS) {
            askedAt = now;
            if (files.lock().isLockedExclusively()) {
                pause("the application has locked it exclusively, as with locking_mode=EXCLUSIVE or vfs=unix-excl");
            } else {
                logs.look(false); // It may have just closed.
                if (logs.current().committed() == null) {
                    throw new GapException(OVERWRITTEN, "its log is written without a wal-index that others can read");
                }
            }
        }
        return waited < URGENT_NANOS ? PollPace.URGENT : waited < ACTIVE_NANOS ? PollPace.ACTIVE : PollPace.POLLING;
    }

    /** Returns false if there is more to do. */
    private boolean step(CommittedLog seen, long now, byte[] buffer) throws IOException {
        pause(null);
        CommittedLog last = state.trusted();
        pin.place(logs.current(), seen, delivery.progress(last.log())); // First, since the log may be about to reset.
        if (last.log().salts() != seen.log().salts() && delivery.hasBacklog(last)) {
            // The new log overwrites the old one from its start, so the rest may still be there.
            copy(false, buffer);
            mainFile.recheck();
            return false;
        }
        if (seen.log().frames() > 0 && seen.log().pageSize() != mode().pageSize()) {
            throw new GapException(OVERWRITTEN, "its page size has changed");
        }
        WalFile wal = logs.current().wal();
        if (state instanceof Following following) {
            Following proven = prove(following, seen, now, buffer);
            if (proven == null) {
                return false;
            }
            state = proven;
            delivery.start(wal, seen, seen.backfilled(), proven.mayResume);
        } else {
            int readAfter = mainFile.start(seen, now, buffer);
            boolean mayResume = readAfter < seen.backfilled() || seen.backfilled() == 0;
            state = new Following(seen, mayResume);
            delivery.start(wal, seen, readAfter, mayResume);
        }
        boolean isCopied = copy(!mainFile.isDue(), buffer);
        if (isCopied && !hasEnded() && logs.advance()) {
            pin.remove();
            startLog(CommittedLog.EMPTY);
        }
        if (logs.isBetweenLogs()) {
            mainFile.recheck();
        }
        return hasEnded() || (isCopied && !mainFile.isDue());
    }

    /** The state in which what has been seen is trusted. Null asks for another step. */
    private @Nullable Following prove(Following before, CommittedLog seen, long now, byte[] buffer) throws IOException {
        CommittedLog last = before.trusted;
        boolean wasReset = last.log().salts() != seen.log().salts();
        if (wasReset) {
            startLog(continuity.proveReset(last, seen));
        } else if (!seen.log().equals(last.log()) || seen.backfilled() != last.backfilled()) {
            mainFile.recheck();
        }
        try {
            boolean isProven = !mainFile.isDue() || mainFile.proves(seen, now, buffer);
            return isProven ? new Following(seen, wasReset || before.mayResume) : null;
        } catch (GapException gap) {
            if (!delivery.hasBacklog(state.trusted())) {
                throw gap;
            }
            state = new Draining(state.trusted(), gap);
            return null;
        }
    }

    private void startLog(CommittedLog start) {
        state = new Following(start, true);
        delivery.startLog(start.log().salts());
        mainFile.recheck();
    }

    /** Returns whether every sink has reached the end of what is trusted. */
    private boolean copy(boolean passesBarriers, byte[] buffer) throws IOException {
        CommittedLog log = state.trusted();
        if (delivery.hasBacklog(log)) {
            copier.beforeWriting();
        }
        delivery.copy(logs.current().wal(), log, buffer, sink -> {
            // A scan may have seen pages of the logs that are still to be copied.
            if (passesBarriers && logs.later().isEmpty() && takeBarrier(sink)) {
                expected.complete();
                sink.barrier(delivery.position(sink));
            }
        });
        PinPolicy.Progress progress = delivery.progress(log.log());
        pin.update(progress);
        return progress.copied() == log.log().frames();
    }
}
