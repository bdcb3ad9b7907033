package io.rowtail.capture.recording;

import io.rowtail.capture.Status.State;
import io.rowtail.store.Commit;
import io.rowtail.store.Store;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a {@link Recorder} tells its user: its state, and a warning when that takes a turn for the worse. Thread-safe. */
final class RecorderReport {
    private static final System.Logger LOG = System.getLogger(RecorderReport.class.getName());
    private static final long ROUTINE_WARNING_MILLIS = 60_000;

    private final Store store;
    private final Consumer<String> warnings;
    private volatile State state;
    private volatile @Nullable String problem;
    /** Why the store is not level; it completes "because". The first cause stands, as later ones only prolong the gap. */
    private volatile @Nullable String gapCause = "Rowtail was not running, and no log holds them any more";
    /** Whether the scan that is due is how this journal mode's commits are found, and so no news. */
    private volatile boolean isRoutine;

    private volatile long routineWarnedAtMillis;

    RecorderReport(Store store, Consumer<String> warnings) {
        this.store = store;
        this.warnings = warnings;
        state = store.isReady() ? State.CATCHING_UP : State.COPYING;
    }

    State state() {
        State now = state;
        return store.isReady() || now == State.WAITING ? now : State.COPYING;
    }

    /** Why it is waiting, or last was. */
    @Nullable
    String problem() {
        return problem;
    }

    void entered(JournalSink.Phase phase) {
        switch (phase) {
            case COPY, CATCH_UP -> state = isRoutine ? state : State.CATCHING_UP;
            case VERIFY -> state = State.FOLLOWING;
            case LEVEL -> {
                state = State.FOLLOWING;
                problem = null;
                gapCause = null;
            }
        }
    }

    /** @param routine whether the journal mode leaves no other way to find a commit */
    void gap(String cause, boolean routine) {
        isRoutine = routine;
        gapCause = gapCause == null ? cause : gapCause;
        if (routine) {
            return;
        }
        if (state == State.FOLLOWING) {
            gapCause = cause;
            warnings.accept("Catching up with %s, because %s.".formatted(store.database(), cause));
        } else {
            LOG.log(Level.DEBUG, "Scanning {0} again, because {1}", store.database(), cause);
        }
        state = state == State.WAITING ? state : State.CATCHING_UP;
    }

    void caughtUp(Commit former, Commit catchUp) {
        String text = "Caught up with %s. Its commits between %s and %s arrive as one transaction, because %s."
                .formatted(
                        store.database(),
                        Instant.ofEpochMilli(former.seenAtMillis()),
                        Instant.ofEpochMilli(catchUp.seenAtMillis()),
                        gapCause);
        if (isRoutine && catchUp.seenAtMillis() - routineWarnedAtMillis < ROUTINE_WARNING_MILLIS) {
            LOG.log(Level.DEBUG, text); // It can be many times a second.
        } else {
            routineWarnedAtMillis = isRoutine ? catchUp.seenAtMillis() : routineWarnedAtMillis;
            warnings.accept(text);
        }
    }

    /** @param reason a sentence */
    void waiting(String reason) {
        if (gapCause == null || state == State.FOLLOWING) {
            gapCause = "Rowtail had to wait for it (%s)".formatted(reason);
        }
        if (problem == null || state == State.FOLLOWING) {
            warnings.accept("Waiting for %s, and will catch up with it later: %s".formatted(store.database(), reason));
        }
        problem = reason;
        state = State.WAITING;
    }
}
