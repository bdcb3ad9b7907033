package io.rowtail.live.rollback;

import io.rowtail.format.WalPosition;
import io.rowtail.live.files.FileStamp;
import io.rowtail.live.follow.CommitFollower.SinkAction;
import io.rowtail.live.follow.CommitSink;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The sinks of a {@link RollbackFollower}. Each waits for a moment to start at, then scans the file, and is then level. */
final class RollbackSinks {
    private final Consumer<SinkAction> forEachSink;
    private final int pageSize;
    private final Set<CommitSink> waiting = new HashSet<>();
    /** With the file's stamp when each began. */
    private final Map<CommitSink, FileStamp> scanning = new HashMap<>();

    private final Set<CommitSink> level = new HashSet<>();
    /** The sinks that are owed a barrier, each with the last transaction that had begun when it asked, if any. */
    private final Map<CommitSink, Optional<RollbackJournal>> owed = new HashMap<>();

    RollbackSinks(Consumer<SinkAction> forEachSink, int pageSize) {
        this.forEachSink = forEachSink;
        this.pageSize = pageSize;
    }

    void add(CommitSink sink) {
        waiting.add(sink);
    }

    void remove(CommitSink sink) {
        List.of(waiting, scanning.keySet(), level, owed.keySet()).forEach(sinks -> sinks.remove(sink));
    }

    boolean areWaiting() {
        return !waiting.isEmpty();
    }

    boolean areScanning() {
        return !scanning.isEmpty();
    }

    boolean haveBegun() {
        return areScanning() || !level.isEmpty();
    }

    void startScans(FileStamp stamp) {
        forEachSink.accept(sink -> {
            if (waiting.remove(sink)) {
                scanning.put(sink, stamp);
                sink.started();
            }
        });
    }

    /** The sinks whose scans have ended and await their barrier, with the file's stamp when each began. */
    Map<CommitSink, FileStamp> finishedScans() {
        Map<CommitSink, FileStamp> finished = new HashMap<>(scanning);
        finished.keySet().retainAll(owed.keySet());
        return finished;
    }

    /** A scan may have seen the pages of a transaction that did not commit, so it needs those too. */
    Predicate<CommitSink> thatNeed(boolean committed) {
        return sink -> scanning.containsKey(sink) || (committed && level.contains(sink));
    }

    void send(int[] pages, byte[] buffer, Predicate<CommitSink> wants) {
        forEachSink.accept(sink -> {
            for (int i = 0; wants.test(sink) && i < pages.length; i++) {
                sink.page(pages[i], buffer, i * pageSize);
            }
        });
    }

    void commit(WalPosition position, int pageCount, Predicate<CommitSink> wants) {
        forEachSink.accept(sink -> {
            if (wants.test(sink)) {
                sink.commit(position, pageCount);
                sink.flush();
            }
        });
    }

    void oweBarrier(CommitSink sink, List<RollbackJournal> begun) {
        owed.put(sink, begun.stream().reduce((earlier, later) -> later));
    }

    /** @param passed the transaction that has just been passed on, or null if all that have finished have been */
    void passBarriers(@Nullable RollbackJournal passed, WalPosition position) {
        forEachSink.accept(sink -> {
            Optional<RollbackJournal> awaited = owed.get(sink);
            if (awaited != null && (passed == null || awaited.orElse(passed).equals(passed))) {
                owed.remove(sink);
                scanning.remove(sink);
                level.add(sink);
                sink.barrier(position);
            }
        });
    }
}
