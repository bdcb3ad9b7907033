package io.rowtail.capture.decoding;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rowtail.diff.Differ;
import io.rowtail.store.Commit;
import io.rowtail.store.Cursor;
import io.rowtail.store.Replay;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides which commits go as one transaction, because they rebuild a table in steps. It has the first one's number.
 * How long a {@link RebuildSearch} waits for commits depends on the clock, so each decision is saved among the cursor's
 * labels before any event depends on it.
 */
final class Rebuilds {
    /** With the number of a transaction's first commit, the label of its last. */
    private static final String LAST = "rebuild.last.";
    /** Commits up to this one may have been sent singly, by a release that saved no decisions. */
    private static final String SINCE = "rebuild.since";

    private static final long WAIT_MILLIS = 2000;
    /** A lock can be held for good, by an application that writes nothing. */
    private static final long MAX_STEP_MILLIS = 600_000;

    private final StoreReader.Context context;
    private final Cursor cursor;
    private final Replay replay;
    private final long since;

    // A commit that changes the schema, while it is not known where its transaction ends or that has not been read.
    private @Nullable Commit pending;
    private @Nullable RebuildSearch search;
    private long pendingLast;

    private long busyAtMillis = System.currentTimeMillis();
    private long wakeAtMillis;

    Rebuilds(StoreReader.Context context, Replay replay) {
        this.replay = replay;
        this.context = context;
        cursor = context.cursor();
        cursor.relabel(labels -> {
            labels.putIfAbsent(SINCE, Long.toString(context.headAtStart()));
            // After a repair, other commits get those numbers.
            labels.entrySet().removeIf(label -> isDecision(label) && last(label) > context.headAtStart());
        });
        since = Long.parseLong(cursor.labels().getOrDefault(SINCE, "-1"));
    }

    /** The last commit of the transaction that this one is known to belong to. */
    static long lastCommit(Cursor cursor, long commit) {
        return cursor.labels().entrySet().stream()
                .filter(label ->
                        isDecision(label) && Long.parseLong(label.getKey().substring(LAST.length())) <= commit)
                .mapToLong(Rebuilds::last)
                .reduce(commit, Math::max);
    }

    /** Postpones the replay's commit, which changes the schema. The differ is at the version before it. */
    void postpone(Differ differ, boolean snapshotPending) {
        long first = replay.commit().number();
        pending = replay.commit();
        pendingLast = lastCommit(cursor, first);
        if (first > since && !cursor.labels().containsKey(LAST + first)) {
            search = new RebuildSearch(replay, differ, context.captures(), snapshotPending);
        }
    }

    boolean isPending() {
        return pending != null;
    }

    boolean isSearching() {
        return search != null;
    }

    /** Whether the replay has reached the version in which the pending commit's transaction ends. */
    boolean isWhole() {
        return search == null && replay.commit().number() >= pendingLast;
    }

    /** One step towards that. Returns false if it must wait for commits. */
    boolean gather() {
        Commit first = requireNonNull(pending);
        RebuildSearch open = search;
        if (open == null) {
            if (replay.extend() && replay.commit().kind() == Commit.Kind.CATCH_UP) {
                pending = first.asCatchUp();
            }
        } else if (!open.advance()) {
            if (!open.isOver() && awaits(open)) {
                return false;
            }
            search = null;
            pendingLast = open.last();
            decide(first.number(), pendingLast);
        }
        return true;
    }

    /** The commit that stands for the whole transaction. */
    Commit release() {
        Commit first = requireNonNull(pending);
        pending = null;
        return first;
    }

    private void decide(long first, long last) {
        cursor.relabel(labels -> {
            labels.entrySet().removeIf(label -> isDecision(label) && last(label) <= cursor.floor());
            labels.put(LAST + first, Long.toString(last));
        });
    }

    /** Whether to wait for the next step of a search that has read all commits. If so, a wake-up follows. */
    private boolean awaits(RebuildSearch search) {
        long now = System.currentTimeMillis();
        long stage = search.stageMillis();
        long left = Math.max(stage, busyAtMillis) + WAIT_MILLIS - now;
        if (left <= 0
                && now - stage < MAX_STEP_MILLIS
                && OpenWrites.exist(
                        cursor.store().database(),
                        Math.max(cursor.store().head().seenAtMillis(), now - WAIT_MILLIS))) {
            busyAtMillis = now;
            left = WAIT_MILLIS;
        }
        // More than that is left only if the clock has been set back.
        boolean waits = left > 0 && left <= WAIT_MILLIS;
        if (waits && wakeAtMillis != now + left) {
            wakeAtMillis = now + left;
            context.timer()
                    .schedule(MILLISECONDS.toNanos(left + 1), context.options().wakeUp());
        }
        return waits;
    }

    private static boolean isDecision(Map.Entry<String, String> label) {
        return label.getKey().startsWith(LAST);
    }

    private static long last(Map.Entry<String, String> label) {
        return Long.parseLong(label.getValue());
    }
}
