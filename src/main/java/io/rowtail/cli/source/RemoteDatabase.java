package io.rowtail.cli.source;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.engine.Engine;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.EventSource;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.capture.stream.StreamOptions.Start;
import io.rowtail.store.Position;
import io.rowtail.support.Backoff;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A database that an agent records. It outlasts network faults and the agent's restarts, and repeats no event. */
public final class RemoteDatabase implements EventSource {
    private static final long FIRST_RETRY_MILLIS = 100;
    private static final long MAX_RETRY_MILLIS = 5000;

    private final Function<Start, ChangeStream> opener;
    private final Runnable leave;
    private final Start first;
    private final Runnable wakeUp;
    private final Consumer<String> warnings;
    private final Backoff backoff = new Backoff(FIRST_RETRY_MILLIS, MAX_RETRY_MILLIS);

    private volatile ChangeStream stream;
    private boolean isBroken;
    private @Nullable Position polled;
    private @Nullable Position acknowledged;

    /**
     * @param opener opens a stream that runs the wake-up
     * @param leave runs after the last stream is closed
     */
    public RemoteDatabase(
            Function<Start, ChangeStream> opener,
            Runnable leave,
            Start first,
            Runnable wakeUp,
            Consumer<String> warnings) {
        this.opener = opener;
        this.leave = leave;
        this.first = first;
        this.wakeUp = wakeUp;
        this.warnings = warnings;
        stream = opener.apply(first);
    }

    @Override
    public List<Event> poll(int maxEvents) {
        try {
            if (isBroken) {
                if (!backoff.isOver()) {
                    return List.of();
                }
                reopen();
            }
            return unseen(stream.poll(maxEvents));
        } catch (RetriableException e) {
            if (!isBroken) {
                warnings.accept(e.getMessage() + " Trying again.");
                stream.close();
                isBroken = true;
            }
            backoff.grow();
            Engine.SHARED.timer().schedule(TimeUnit.MILLISECONDS.toNanos(backoff.millis()), wakeUp);
            return List.of();
        }
    }

    private void reopen() {
        stream = opener.apply(
                first.callerKeepsPosition() && polled != null ? new Start(true, polled, Afresh.NEVER) : first);
        isBroken = false;
        warnings.accept("The agent answers again.");
        if (acknowledged != null) {
            stream.acknowledge(acknowledged);
        }
    }

    /** Where the agent keeps the position, it goes on from the last acknowledgement that reached it. */
    private List<Event> unseen(List<Event> events) {
        if (events.isEmpty()) {
            return events;
        }
        backoff.reset();
        Position seen = polled;
        if (seen != null && !seen.store().equals(events.get(0).transaction().store())) {
            throw new RowtailException(
                    "The agent has dropped the subscription while it was out of reach, so changes may be missing. Start again.");
        }
        List<Event> unseen = seen == null || events.get(0).position().isAfter(seen)
                ? events
                : events.stream()
                        .filter(event -> event.position().isAfter(seen))
                        .toList();
        if (!unseen.isEmpty()) {
            polled = unseen.get(unseen.size() - 1).position();
        }
        return unseen;
    }

    @Override
    public void acknowledge(Position position) {
        acknowledged = position;
        stream.acknowledge(position);
    }

    @Override
    public Status status() {
        return stream.status();
    }

    @Override
    public void close() {
        stream.close();
        if (!isBroken) {
            leave.run();
        }
    }
}
