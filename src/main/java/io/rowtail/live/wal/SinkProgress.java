package io.rowtail.live.wal;

import static io.rowtail.live.files.GapException.Kind.MISSED;

import io.rowtail.format.WalPosition;
import io.rowtail.live.files.GapException;
import io.rowtail.live.files.WalFile;
import io.rowtail.live.files.WalIndex;
import io.rowtail.live.follow.CommitSink;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** How far one sink has copied the log. It does not rely on the pin: the checksums prove each step. */
final class SinkProgress {
    private final CommitSink sink;
    private final @Nullable WalPosition resumeAt;
    private @Nullable WalPosition position;
    /** The frames up to here are read, but the sink has them already or finds them in the main file. */
    private int skippedFrames;

    SinkProgress(CommitSink sink, @Nullable WalPosition resumeAt) {
        this.sink = sink;
        this.resumeAt = resumeAt;
    }

    /** Whether it has been started, and has yet to copy some of the log. */
    boolean isBehind(CommittedLog committed) {
        return position != null && position.frame() < committed.log().frames();
    }

    /** Null until it has been started. */
    @Nullable
    WalPosition position() {
        return position;
    }

    /**
     * Tells the sink where its frames begin.
     *
     * @param readAfter the frame after which to read, which is backfilled
     * @param mayResume false if the main file lacks what the log says that it has
     */
    void start(@Nullable WalFile wal, CommittedLog committed, int readAfter, boolean mayResume) throws IOException {
        WalIndex.Header log = committed.log();
        if (wal == null) {
            position = log.end();
            sink.started();
            return;
        }
        WalPosition resumed = mayResume
                        && resumeAt != null
                        && resumeAt.checksum() != 0
                        && resumeAt.frame() <= log.frames()
                        && resumeAt.equals(wal.positionAt(log, resumeAt.frame()))
                ? resumeAt
                : null;
        skippedFrames = resumed != null ? resumed.frame() : committed.backfilled();
        position = wal.positionAt(log, Math.min(readAfter, skippedFrames));
        if (position == null) {
            throw new GapException(MISSED, "its log does not match its wal-index");
        }
        if (resumed != null) {
            sink.resumed(wal.pagesBetween(log, committed.backfilled(), skippedFrames));
        } else {
            sink.started();
        }
    }

    /** Moves to the start of the next log, from the end of the last. */
    void startLog(long salts) {
        position = position == null ? null : new WalPosition(salts, 0, 0);
        skippedFrames = 0;
    }

    /** Copies frames that were read from its position. */
    void take(WalFile.FrameBatch batch) throws IOException {
        if (batch.isEmpty()) {
            throw new GapException(
                    MISSED,
                    "its log was overwritten before frame %d was copied"
                            .formatted(batch.from().frame() + 1));
        }
        batch.forEach((page, bytes, offset, pagesAfterCommit, end) -> {
            if (end.frame() > skippedFrames) {
                sink.page(page, bytes, offset);
                if (pagesAfterCommit != 0) {
                    sink.commit(end, pagesAfterCommit);
                }
            }
        });
        position = batch.to();
    }

    /** Ends a turn, and returns whether it has reached the log's end. */
    boolean flush(WalIndex.Header log) throws IOException {
        if (position == null) {
            return false;
        }
        if (position.frame() >= log.frames() && !log.endsAt(position)) {
            throw new GapException(GapException.Kind.OVERWRITTEN, "its log has lost commits");
        }
        sink.flush();
        return position.frame() == log.frames();
    }
}
