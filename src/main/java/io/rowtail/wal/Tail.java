package io.rowtail.wal;

import io.rowtail.format.WalPosition;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** How far one sink has copied a log. It does not rely on the pin: it proves each step by checksum or change counter. */
final class Tail {
    /** Enough to outrun any writer, and little enough that other databases get their turn. */
    private static final int BUFFERS_PER_TURN = 16;

    final CommitSink sink;
    private final @Nullable WalPosition resumeAt;
    private @Nullable WalPosition position;
    /** The header that {@link #position} is the end of, if it is. */
    private WalIndex.@Nullable Header reached;

    Tail(CommitSink sink, @Nullable WalPosition resumeAt) {
        this.sink = sink;
        this.resumeAt = resumeAt;
    }

    boolean hasStarted() {
        return position != null;
    }

    /**
     * Copies frames, and returns whether it reached the header's end.
     *
     * @param wal null only if the log is empty
     * @param nothingDiscarded whether it is known that a reset since the last call lost no frame
     */
    boolean advance(@Nullable WalFile wal, Committed committed, boolean nothingDiscarded, byte[] buffer)
            throws IOException {
        WalIndex.Header log = committed.log();
        WalPosition at = position != null ? position : start(wal, log, committed.backfilled());
        if (at.salts() != log.salts()) {
            if (!survivedReset(wal, log, nothingDiscarded)) {
                throw new GapException("its log was reset before all of it was copied");
            }
            at = new WalPosition(log.salts(), 0, 0);
        }
        for (int turn = 0; wal != null && at.frame() < log.frames() && turn < BUFFERS_PER_TURN; turn++) {
            WalPosition from = at;
            at = wal.read(log, committed.index(), from, buffer, this::deliver);
            if (at.equals(from)) {
                throw new GapException(
                        "frame %d of its log is not the one that was committed".formatted(at.frame() + 1));
            }
        }
        if (at.frame() >= log.frames() && !log.endsAt(at)) {
            throw new GapException("its log has lost commits");
        }
        position = at;
        reached = at.frame() == log.frames() ? log : null;
        sink.flush();
        return reached != null;
    }

    void passBarrier() throws IOException {
        if (position != null) {
            sink.barrier(position);
        }
    }

    private boolean survivedReset(@Nullable WalFile wal, WalIndex.Header log, boolean nothingDiscarded)
            throws IOException {
        return reached != null
                && (nothingDiscarded || (wal != null && wal.holdsTransactions(log, log.change() - reached.change())));
    }

    private WalPosition start(@Nullable WalFile wal, WalIndex.Header log, int backfilled) throws IOException {
        if (wal != null
                && resumeAt != null
                && (resumeAt.frame() == 0 ? resumeAt.salts() : resumeAt.checksum()) != 0
                && resumeAt.frame() <= log.frames()
                && resumeAt.equals(wal.positionAt(log, resumeAt.frame()))) {
            sink.resumed(wal.pagesBetween(log, backfilled, resumeAt.frame()));
            return resumeAt;
        }
        WalPosition first = wal == null ? log.end() : wal.positionAt(log, backfilled);
        if (first == null) {
            throw new GapException("its log does not match its wal-index");
        }
        sink.started();
        return first;
    }

    private void deliver(int page, byte[] buffer, int offset, int pagesAfterCommit, WalPosition at) throws IOException {
        sink.page(page, buffer, offset);
        if (pagesAfterCommit != 0) {
            sink.commit(at, pagesAfterCommit);
        }
    }
}
