package io.rowtail.cli.replicate;

import io.rowtail.RowtailException;
import io.rowtail.StreamLostException;
import io.rowtail.capture.Event;
import io.rowtail.capture.stream.EventSource;
import io.rowtail.cli.output.ProgressLine;
import io.rowtail.support.Backoff;
import io.rowtail.support.LastProblem;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps one replica, a batch at a time, on threads that it shares with the others. It takes one of them at most. */
final class ReplicaJob {
    enum Mode {
        /** It ends once it has caught up, or at a failure. */
        ONCE,
        UNTIL_FAILURE,
        /** It reports a failure, and tries again. */
        FOREVER
    }

    /** Completes when it has let go of everything, with the message of the failure that has ended it, if any. */
    final CompletableFuture<Optional<String>> end = new CompletableFuture<>();

    private final Function<Runnable, ReplicaFeed> opener;
    private final String source;
    private final Mode mode;
    private final Executor threads;
    private final ProgressLine progress;
    private final Backoff backoff = new Backoff(1000, 60_000);
    private final LastProblem problem = new LastProblem();
    private final AtomicInteger wakeUps = new AtomicInteger();
    private volatile boolean isStopping;
    private volatile @Nullable ReplicaFeed feed;

    /** @param opener takes the wake-up */
    ReplicaJob(
            Function<Runnable, ReplicaFeed> opener, String source, Mode mode, Executor threads, ProgressLine progress) {
        this.opener = opener;
        this.source = source;
        this.mode = mode;
        this.threads = threads;
        this.progress = progress;
    }

    /** Call it now and then too, for it to try again and to notice another writer. */
    void wake() {
        if (wakeUps.getAndIncrement() == 0) {
            threads.execute(this::takeTurn);
        }
    }

    /** Returns whether that is news. */
    boolean stop() {
        boolean wasRunning = !isStopping;
        isStopping = true;
        wake();
        return wasRunning;
    }

    Optional<EventSource> followed() {
        return Optional.ofNullable(feed).map(open -> open.followed);
    }

    private void takeTurn() {
        int served = wakeUps.get();
        try {
            if (isStopping) {
                finish();
            } else if (!end.isDone() && backoff.isOver()) {
                advance();
            }
        } catch (RuntimeException e) {
            fail(e);
        }
        if (wakeUps.addAndGet(-served) > 0) {
            threads.execute(this::takeTurn);
        }
    }

    private void advance() {
        ReplicaFeed known = feed;
        ReplicaFeed open = known != null ? known : opener.apply(this::wake);
        feed = open;
        boolean wasCurrent = open.isCurrent();
        List<Event> events = open.advance();
        progress.count(events);
        if (open.isCurrent() && !wasCurrent) {
            progress.say("%s has caught up with %s".formatted(open.file, source));
            problem.clear();
            backoff.reset();
        }
        if (mode == Mode.ONCE && open.isCurrent()) {
            open.followed.foldNow(); // Or the journal would grow with each run.
            finish();
        } else if (!events.isEmpty()) {
            wake();
        } else if (mode == Mode.ONCE) {
            open.failIfStalled();
        }
    }

    private void finish() {
        closeFeed();
        end.complete(Optional.empty());
    }

    private void fail(RuntimeException cause) {
        try {
            closeFeed();
        } catch (RuntimeException e) {
            cause.addSuppressed(e);
        }
        String message = "Not replicating %s: %s"
                .formatted(source, cause instanceof RowtailException ? cause.getMessage() : cause);
        if (cause instanceof StreamLostException) {
            message +=
                    " Give the source and any --state that the replica was made with, or delete the replica to make it anew.";
        }
        if (mode != Mode.FOREVER || isStopping) {
            end.complete(Optional.of(message));
            return;
        }
        if (problem.set(message)) {
            progress.say(message);
        }
        backoff.grow();
    }

    private void closeFeed() {
        try (ReplicaFeed unused = feed) {
            feed = null;
        }
    }
}
