package io.rowtail.live.wal;

import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.DirectoryWatch;
import io.rowtail.live.files.EmptySideFile;
import io.rowtail.live.files.SideFile;
import io.rowtail.live.files.WalFile;
import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A database's log files, one after another: the last connection removes the log, and the next one begins another. While
 * a removed log is being drained, its successor is open already. A log that came and went unopened shows in the count of
 * removals. Not thread-safe.
 */
final class LogSequence implements Closeable {
    /** How long to leave an {@link EmptySideFile} removed if that was not SQLite's doing, as in {@code rm -r}. */
    private static final long UPKEEP_NANOS = 1_000_000_000;

    private final DatabaseFiles files;
    private final DirectoryWatch.WatchedFile walEvents;
    private final DirectoryWatch.WatchedFile shmEvents;
    private LogFiles current;
    private @Nullable LogFiles next;
    /** What the count of removals will be once every log that was opened here has been removed. */
    private long expectedRemovals;

    private boolean missed;
    private long shmRemovalsAtCreation = -1;
    private long upkeepAt;

    /** @param listener runs, on any thread, when there is reason to {@link #look} */
    LogSequence(DatabaseFiles files, DirectoryWatch watch, Runnable listener, long now) throws IOException {
        this.files = files;
        upkeepAt = now;
        walEvents = watch.watch(files.walPath(), listener);
        shmEvents = watch.watch(files.shmPath(), listener);
        current = LogFiles.absent(files);
        try {
            current = open(true);
            countRemovals(current);
            missed = false;
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    LogFiles current() {
        return current;
    }

    /** The log that follows a removed one, once there is one. */
    @Nullable
    LogFiles next() {
        return next;
    }

    /** Whether the listener can be relied on. */
    boolean isWatched() {
        return walEvents.isWorking();
    }

    /** Whether a log may have gone unopened since the last call. */
    boolean takeMissed() {
        boolean was = missed;
        missed = false;
        return was;
    }

    /**
     * Notices a removal, and opens or creates the next log.
     *
     * @param thorough whether every log that has gone by now must be accounted for
     */
    void look(long now, boolean thorough) throws IOException {
        boolean isUpkeepDue = now - upkeepAt > UPKEEP_NANOS;
        upkeepAt = isUpkeepDue ? now : upkeepAt;
        LogFiles newest = next != null ? next : current;
        boolean wasRemoved = newest.isRemoved();
        newest.look();
        boolean mustCount = newest.isRemoved() && (thorough || !wasRemoved || walEvents.removals() != expectedRemovals);
        if (next == null && current.isRemoved()) {
            LogFiles opened = open(isUpkeepDue || wasUsed(current));
            if (opened.exists()) {
                next = opened;
                newest = opened;
                mustCount = true;
            }
        } else if (newest.isUnused()) {
            EmptySideFile.refresh(files.path(), files.walPath());
        }
        if (mustCount) {
            countRemovals(newest);
        }
    }

    /** Whether there is a removed log to be done with, or a next one to go on to. */
    boolean isBetweenLogs() {
        return current.isRemoved() && (next != null || current.exists());
    }

    /** Moves on from a drained log, unless a missed one has yet to be accounted for. Returns whether it did. */
    boolean advance() throws IOException {
        if (!isBetweenLogs() || missed) {
            return false;
        }
        try (LogFiles drained = current) {
            current = next != null ? next : LogFiles.absent(files);
            next = null;
        }
        return true;
    }

    private boolean wasUsed(LogFiles log) throws IOException {
        WalFile wal = log.wal();
        return shmEvents.removals() != shmRemovalsAtCreation || log.shm() != null || (wal != null && !wal.isEmpty());
    }

    private LogFiles open(boolean mayCreate) throws IOException {
        shmRemovalsAtCreation = mayCreate ? shmEvents.removals() : shmRemovalsAtCreation;
        LogFiles log = LogFiles.of(
                files, mayCreate ? SideFile.openOrCreate(files, files.walPath()) : SideFile.open(files.walPath()));
        expectedRemovals += log.exists() ? 1 : 0;
        return log;
    }

    private void countRemovals(LogFiles newest) throws IOException {
        long removals;
        boolean isCounted;
        do {
            isCounted = newest.isRemoved();
            removals = walEvents.removalsUntilNow();
            newest.look();
        } while (newest.isRemoved() != isCounted);
        removals += isCounted ? 0 : 1;
        missed |= removals != expectedRemovals;
        expectedRemovals = removals;
    }

    @Override
    public void close() throws IOException {
        try (walEvents;
                shmEvents;
                LogFiles successor = next) {
            current.close();
        }
    }
}
