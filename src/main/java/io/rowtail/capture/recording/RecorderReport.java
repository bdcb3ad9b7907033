package io.rowtail.capture.recording;

import io.rowtail.capture.Status.State;
import io.rowtail.live.files.GapException;
import io.rowtail.live.follow.CommitSink;
import io.rowtail.store.Commit;
import io.rowtail.store.Store;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a {@link Recorder} tells its user: its state, and a warning when that takes a turn for the worse. Thread-safe. */
final class RecorderReport {
    private static final System.Logger LOG = System.getLogger(RecorderReport.class.getName());
    private static final long PATIENCE_MILLIS = 5000;
    private static final long MINUTE_NANOS = 60_000_000_000L;
    private static final int CATCH_UP_WARNINGS_PER_MINUTE = 5;

    private final Store store;
    private final Jobs jobs;
    private final Consumer<String> warnings;
    private final Runnable wakeUp;
    private volatile State state;
    private volatile @Nullable String problem;
    /** Why the store is not level; it completes "because". The first cause stands, as later ones only prolong the gap. */
    private volatile @Nullable String gapCause = "Rowtail was not running, and no log holds them any more";
    /** Whether the scan that is due is how this journal mode's commits are found, and so no news. */
    private volatile boolean isRoutine;
    /** The first gap that has cut a scan short since the store was last level. */
    private volatile @Nullable GapException interruption;

    private volatile @Nullable String starvation;
    private long minuteBeganAt;
    private int warningsThisMinute;

    RecorderReport(Store store, Jobs jobs, Consumer<String> warnings, Runnable wakeUp) {
        this.store = store;
        this.jobs = jobs;
        this.warnings = warnings;
        this.wakeUp = wakeUp;
        state = store.isReady() ? State.CATCHING_UP : State.COPYING;
        minuteBeganAt = jobs.nanoTime();
    }

    State state() {
        State now = starvation != null ? State.WAITING : state;
        return store.isReady() || now == State.WAITING ? now : State.COPYING;
    }

    /** Why it is waiting, or last was. */
    @Nullable
    String problem() {
        String starved = starvation;
        return starved != null && state != State.WAITING ? starved : problem;
    }

    synchronized void entered(JournalSink.Phase phase) {
        switch (phase) {
            case COPY, CATCH_UP -> state = isRoutine && state != State.WAITING ? state : State.CATCHING_UP;
            case VERIFY -> state = State.FOLLOWING;
            case LEVEL -> {
                state = State.FOLLOWING;
                problem = null;
                gapCause = null;
                interruption = null;
                starvation = null;
            }
        }
    }

    synchronized void gap(GapException gap) {
        String cause = gap.getMessage();
        isRoutine = gap.kind() == GapException.Kind.UNJOURNALLED;
        gapCause = gapCause == null ? cause : gapCause;
        if (isRoutine) {
            return;
        }
        if (state == State.FOLLOWING) {
            gapCause = cause;
            tellOfCatchUp("Catching up with %s, because %s.".formatted(store.database(), cause));
        } else {
            LOG.log(Level.DEBUG, "Scanning {0} again, because {1}", store.database(), cause);
        }
        state = state == State.WAITING ? state : State.CATCHING_UP;
    }

    /** Says that the gap came before a scan had ended. The user hears of it unless another scan ends soon. */
    synchronized void cutShort(GapException gap, boolean isWal) {
        if (interruption == null) {
            interruption = gap;
            jobs.bulk(PATIENCE_MILLIS, () -> starved(gap, isWal));
        }
    }

    private synchronized void starved(GapException gap, boolean isWal) {
        if (!gap.equals(interruption)) {
            return;
        }
        String remedy = !isWal
                ? CommitSink.ADVICE
                : gap.kind() == GapException.Kind.MISSED
                        ? "Have the application keep a connection open, or set wal.keep.open=true (--keep-open)"
                        : "Have the application use the default VFS and locking_mode=NORMAL";
        String reason =
                ("its scans are cut short, because %s. Nothing is lost, and the changes arrive once a scan ends,"
                                + " as it does when the application pauses. %s.")
                        .formatted(gap.getMessage(), remedy);
        starvation = reason;
        if (state != State.WAITING) {
            warnOfWaiting(reason);
        }
        wakeUp.run();
    }

    synchronized void caughtUp(Commit former, Commit catchUp) {
        tellOfCatchUp("Caught up with %s. Its commits between %s and %s arrive as one transaction, because %s."
                .formatted(
                        store.database(),
                        Instant.ofEpochMilli(former.seenAtMillis()),
                        Instant.ofEpochMilli(catchUp.seenAtMillis()),
                        gapCause));
        warningsThisMinute++;
    }

    /** There can be many a second. */
    private void tellOfCatchUp(String text) {
        long now = jobs.nanoTime();
        if (now - minuteBeganAt > MINUTE_NANOS) {
            minuteBeganAt = now;
            warningsThisMinute = 0;
        }
        if (warningsThisMinute < (isRoutine ? 1 : CATCH_UP_WARNINGS_PER_MINUTE)) {
            warnings.accept(text);
        } else {
            LOG.log(Level.DEBUG, text);
        }
    }

    /** @param reason a sentence */
    synchronized void waiting(String reason) {
        if (gapCause == null || state == State.FOLLOWING) {
            gapCause = "Rowtail had to wait for it (%s)".formatted(reason);
        }
        if (problem == null || state == State.FOLLOWING) {
            warnOfWaiting(reason);
        }
        problem = reason;
        state = State.WAITING;
        interruption = null;
        starvation = null;
        wakeUp.run();
    }

    private void warnOfWaiting(String reason) {
        warnings.accept("Waiting for %s, and will catch up with it later: %s".formatted(store.database(), reason));
    }
}
