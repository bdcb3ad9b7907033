package io.rowtail.cli.replicate;

import io.rowtail.RowtailException;
import io.rowtail.StreamLostException;
import io.rowtail.agent.client.AgentUnavailableException;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.FailurePolicy;
import io.rowtail.capture.stream.StreamRunner;
import io.rowtail.cli.output.ProgressLine;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps one replica, a batch at a time, on threads that it shares with the others. */
final class ReplicaJob extends StreamRunner {
    private static final long PATIENCE_SECONDS = 30;
    private static final long LONGEST_PAUSE_MILLIS = 60_000;

    enum Mode {
        /** It ends once it has caught up, or at a failure. */
        ONCE,
        UNTIL_FAILURE,
        /** It reports a failure, and tries again. */
        FOREVER
    }

    /** Completes when it has let go of everything, with false if a failure has ended it. */
    final CompletableFuture<Boolean> end = new CompletableFuture<>();

    final String source;
    private final Supplier<ReplicaFeed> opener;
    private final Mode mode;
    private final Executor threads;
    private final ProgressLine progress;

    /** It stays open while an agent is away, as opening a replica reads all of it. */
    private @Nullable ReplicaFeed feed;

    private boolean hasFailed;
    private long workedAtNanos = System.nanoTime();

    ReplicaJob(Supplier<ReplicaFeed> opener, String source, Mode mode, Executor threads, ProgressLine progress) {
        super(new FailurePolicy(source, LONGEST_PAUSE_MILLIS, System::nanoTime));
        this.opener = opener;
        this.source = source;
        this.mode = mode;
        this.threads = threads;
        this.progress = progress;
    }

    private ChangeStream openStream() {
        if (feed == null) {
            feed = opener.get();
            workedAtNanos = System.nanoTime();
        }
        return feed.open(this::wake);
    }

    @Override
    protected void queueTurn() {
        threads.execute(() -> takeTurn(this::work));
    }

    private void work() {
        if (!isLeaving()) {
            open(this::openStream);
            withStream(stream -> advance(stream, Objects.requireNonNull(feed)));
        }
        if (isLeaving() || hasGivenUp()) {
            finish();
        } else if (mode == Mode.ONCE
                && System.nanoTime() - workedAtNanos > TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS)) {
            String problem = stream()
                    .map(stream -> stream.status().problem())
                    .or(policy::problem)
                    .orElse("");
            fail(new RowtailException("The replica has not caught up, after waiting %d seconds: %s"
                    .formatted(PATIENCE_SECONDS, problem)));
        }
    }

    private void advance(ChangeStream stream, ReplicaFeed open) {
        boolean wasCurrent = open.isCurrent();
        boolean isWaiting = stream.status().state() == Status.State.WAITING;
        List<Event> events = open.advance(stream);
        progress.count(events);
        if (!isWaiting || !events.isEmpty()) {
            workedAtNanos = System.nanoTime();
        }
        boolean hasRecovered = open.isCurrent() && (!events.isEmpty() || !stream.awaitsEvents()) && policy.recovered();
        if (hasRecovered || (open.isCurrent() && !wasCurrent)) {
            progress.say("%s has caught up with %s".formatted(open.file, source));
        }
        if (mode == Mode.ONCE && open.isCurrent()) {
            stream.foldNow(); // Or the journal would grow with each run.
            leave();
        } else if (!events.isEmpty()) {
            wake();
        }
    }

    @Override
    public synchronized void fail(RuntimeException cause) {
        try {
            if (!(cause instanceof AgentUnavailableException)) {
                closeFeed();
            }
        } catch (RuntimeException e) {
            cause.addSuppressed(e);
        }
        String remedy =
                " Give the source and any --state that the replica was made with, or delete the replica to make it anew.";
        super.fail(
                cause instanceof StreamLostException
                        ? new RowtailException(cause.getMessage() + remedy, cause)
                        : cause);
    }

    @Override
    protected boolean isWorthRetrying(RuntimeException cause, boolean hasBeenOpen) {
        return mode == Mode.FOREVER || (hasBeenOpen && cause instanceof AgentUnavailableException);
    }

    @Override
    protected void gaveUp(RuntimeException cause) {
        progress.say("Not replicating %s: %s"
                .formatted(source, cause instanceof RowtailException ? cause.getMessage() : cause));
        hasFailed = true;
    }

    private void finish() {
        try {
            try {
                closeFeed();
            } finally {
                close();
            }
        } catch (RuntimeException e) {
            gaveUp(e);
        }
        end.complete(!hasFailed);
    }

    private void closeFeed() {
        try (ReplicaFeed unused = feed) {
            feed = null;
        }
    }
}
