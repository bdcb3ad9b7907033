package io.rowtail.live;

import static java.util.Objects.requireNonNull;

import io.rowtail.format.DatabaseHeader;
import io.rowtail.format.WalPosition;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.FileMode;
import io.rowtail.live.files.GapException;
import io.rowtail.live.follow.CommitFollower;
import io.rowtail.live.follow.CommitSink;
import io.rowtail.live.follow.Copier;
import io.rowtail.live.rollback.RollbackFollower;
import io.rowtail.live.wal.LogFollower;
import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One sink's stream of commits, up to the next gap, and the main file as it is right now. Thread-safe. */
public final class CommitAccess implements Closeable {
    private record Joined(CommitFollower follower, CommitSink sink) {}

    private final DatabaseFiles files;
    private final Copier copier;
    private final FileMode mode;
    private final int pageSize;
    private volatile @Nullable Joined joined;

    CommitAccess(DatabaseFiles files, Copier copier, FileMode mode) {
        this.files = files;
        this.copier = copier;
        this.mode = mode;
        pageSize = mode.pageSize();
    }

    public boolean isWal() {
        return mode.wal();
    }

    public int pageSize() {
        return pageSize;
    }

    /**
     * Starts passing commits to the sink: from a position if the log still holds it, and otherwise from the first that the
     * main file lacks. It may have to read the whole log first.
     */
    public synchronized void follow(@Nullable WalPosition resumeAt, CommitSink sink) throws IOException {
        joined = new Joined(copier.join(files, mode, this::startFollower, sink, resumeAt), sink);
    }

    private CommitFollower startFollower() throws IOException {
        return mode.wal() ? new LogFollower(files, copier, mode) : new RollbackFollower(files, copier, mode);
    }

    /** The sink may be started before {@link #follow} has returned. */
    private synchronized Joined awaitJoined() {
        return requireNonNull(joined);
    }

    /**
     * Has the sink told once it has every commit made so far, and the main file has been proven to be the same one. Call
     * it after reading all of that file.
     */
    public void requestBarrier() {
        Joined log = awaitJoined();
        log.follower.requestBarrier(log.sink);
    }

    /** Whether the sink that is being called may do work that it could leave out, a read from disk included. */
    public boolean hasTimeToSpare() {
        return copier.hasTimeToSpare();
    }

    /** Reads consecutive pages from the main file, which a checkpoint may be writing. Returns how many there were. */
    public int read(int first, int count, byte[] buffer) throws IOException {
        int found = files.main().read((first - 1L) * pageSize, buffer, 0, count * pageSize) / pageSize;
        awaitJoined().follower.scanned(first, found, buffer);
        return found;
    }

    public long fileBytes() throws IOException {
        return files.main().size();
    }

    /** The size of the database if the log adds nothing. */
    public int pageCountOfFile() throws IOException {
        DatabaseHeader header = files.header();
        if (header == null || !files.hasMode(mode)) {
            throw new GapException(GapException.Kind.OVERWRITTEN, "it was overwritten");
        }
        return files.pageCount(header);
    }

    public long walBytes() {
        Joined log = joined;
        return log == null ? 0 : log.follower.walBytes();
    }

    /** On return the sink hears nothing more. */
    @Override
    public synchronized void close() throws IOException {
        Joined log = joined;
        if (log != null) {
            log.follower.remove(log.sink);
        }
    }
}
