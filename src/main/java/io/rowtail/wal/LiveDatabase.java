package io.rowtail.wal;

import static java.util.Objects.requireNonNull;

import io.rowtail.RowtailException;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.format.WalPosition;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** One user's hold on a database in WAL mode: its stream of committed frames, and its main file as it is right now. */
public final class LiveDatabase implements AutoCloseable {
    private final DatabaseFiles files;
    private final int pageSize;
    private volatile @Nullable Log log;
    private volatile @Nullable Tail tail;

    private LiveDatabase(DatabaseFiles files, int pageSize) {
        this.files = files;
        this.pageSize = pageSize;
    }

    /** Checks that the database can be followed, and from now on keeps its log from being deleted. */
    public static LiveDatabase open(Path database) {
        try {
            DatabaseFiles files = OpenFiles.acquire(database);
            try {
                DatabaseHeader header = files.header();
                if (header == null || !header.wal()) {
                    throw new RowtailException(database + " is not in WAL mode; run PRAGMA journal_mode=WAL on it once"
                            + " (the setting lasts, and Rowtail does not change it for you).");
                }
                Host.checkLocal(files.path());
                if (files.wal() == null) {
                    FrozenDatabase.pageCount(header, files.main().size(), database.toString());
                }
                files.shm();
                return new LiveDatabase(files, header.pageSize());
            } catch (IOException | RuntimeException e) {
                OpenFiles.release(files);
                throw e;
            }
        } catch (IOException e) {
            throw Host.failure(database, e);
        }
    }

    public Path path() {
        return files.path();
    }

    public int pageSize() {
        return pageSize;
    }

    /**
     * Starts passing commits to the sink: from a position if the log still holds it, and otherwise from the first that the
     * main file lacks. May wait for SQLite to recover the log.
     */
    public void follow(@Nullable WalPosition resumeAt, CommitSink sink) throws IOException {
        Tail joining = new Tail(sink, resumeAt);
        Log shared = files.log();
        tail = joining;
        log = shared;
        shared.add(joining);
    }

    /** Has the sink told once it has every commit made so far, and the files have been found unreplaced. */
    public void requestBarrier() {
        requireNonNull(log).requestBarrier(requireNonNull(tail));
    }

    /** Reads consecutive pages from the main file, which a checkpoint may be writing. Returns how many there were. */
    public int read(int first, int count, byte[] buffer) throws IOException {
        return files.main().read((first - 1L) * pageSize, buffer, 0, count * pageSize) / pageSize;
    }

    public long fileBytes() throws IOException {
        return files.main().size();
    }

    /** The size of the database if the log adds nothing. */
    public int pageCountOfFile() throws IOException {
        DatabaseHeader header = files.header();
        if (header == null || header.pageSize() != pageSize) {
            throw new GapException("it was overwritten");
        }
        return FrozenDatabase.pageCount(header, fileBytes(), path().toString());
    }

    public long walBytes() {
        Log current = log;
        return current == null ? 0 : current.bytes();
    }

    /** On return the sink hears nothing more. Call it once. */
    @Override
    public void close() {
        try {
            try {
                if (log != null && tail != null) {
                    log.remove(tail);
                }
            } finally {
                OpenFiles.release(files);
            }
        } catch (IOException e) {
            throw Host.failure(files.path(), e);
        }
    }
}
