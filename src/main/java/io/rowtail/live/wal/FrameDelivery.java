package io.rowtail.live.wal;

import static java.util.Objects.requireNonNull;

import io.rowtail.format.WalPosition;
import io.rowtail.live.files.WalFile;
import io.rowtail.live.files.WalIndex;
import io.rowtail.live.follow.CommitFollower.SinkAction;
import io.rowtail.live.follow.CommitSink;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Copies a log's frames to each sink, from its own place. Not thread-safe. */
final class FrameDelivery {
    /** Enough to outrun any writer, and little enough that other databases get their turn. */
    private static final int BUFFERS_PER_TURN = 16;

    private final Map<CommitSink, SinkProgress> cursors = new LinkedHashMap<>();
    private final ExpectedPages expected;
    private final Consumer<SinkAction> forEachSink;

    /** @param forEachSink stops a sink for which the action fails */
    FrameDelivery(ExpectedPages expected, Consumer<SinkAction> forEachSink) {
        this.expected = expected;
        this.forEachSink = forEachSink;
    }

    void add(CommitSink sink, @Nullable WalPosition resumeAt) {
        cursors.put(sink, new SinkProgress(sink, resumeAt));
    }

    void remove(CommitSink sink) {
        cursors.remove(sink);
    }

    /** Starts the sinks that are new; see {@link SinkProgress#start}. */
    void start(@Nullable WalFile wal, CommittedLog log, int readAfter, boolean mayResume) throws IOException {
        for (SinkProgress cursor : cursors.values()) {
            if (cursor.position() == null) {
                cursor.start(wal, log, readAfter, mayResume);
            }
        }
    }

    /** Moves to the start of the next log, from the end of the last. */
    void startLog(long salts) {
        expected.startLog(0);
        cursors.values().forEach(cursor -> cursor.startLog(salts));
    }

    /** Whether a sink that has been started has yet to copy some of the log. */
    boolean hasBacklog(CommittedLog log) {
        for (SinkProgress cursor : cursors.values()) {
            if (cursor.isBehind(log)) {
                return true;
            }
        }
        return false;
    }

    PinPolicy.Progress progress(WalIndex.Header log) {
        int copied = log.frames();
        for (SinkProgress cursor : cursors.values()) {
            WalPosition position = cursor.position();
            copied = Math.min(copied, position == null ? PinPolicy.Progress.NOT_BEGUN : position.frame());
        }
        return new PinPolicy.Progress(log.salts(), log.frames(), copied);
    }

    /**
     * Copies for a turn.
     *
     * @param atEnd is run for each sink that has then reached the log's end
     */
    void copy(@Nullable WalFile wal, CommittedLog log, byte[] buffer, SinkAction atEnd) {
        for (int turn = 0; wal != null && turn < BUFFERS_PER_TURN && hasBacklog(log); turn++) {
            copyBuffer(wal, log, buffer);
        }
        forEachSink.accept(sink -> {
            if (cursor(sink).flush(log.log())) {
                atEnd.run(sink);
            }
        });
    }

    WalPosition position(CommitSink sink) {
        return requireNonNull(cursor(sink).position());
    }

    /** Sinks that are level with each other share one reading of the frames. */
    private void copyBuffer(WalFile wal, CommittedLog log, byte[] buffer) {
        WalFile.@Nullable FrameBatch[] read = {null};
        forEachSink.accept(sink -> {
            if (cursor(sink).isBehind(log)) {
                WalFile.FrameBatch batch = read[0];
                if (batch == null || !batch.from().equals(position(sink))) {
                    read[0] = null; // A read that fails has overwritten the buffer too.
                    batch = wal.read(log.log(), log.index(), position(sink), buffer);
                    batch.forEach(expected::copied);
                    read[0] = batch;
                }
                cursor(sink).take(batch);
            }
        });
    }

    private SinkProgress cursor(CommitSink sink) {
        return requireNonNull(cursors.get(sink));
    }
}
