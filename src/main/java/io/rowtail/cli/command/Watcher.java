package io.rowtail.cli.command;

import io.rowtail.RowtailException;
import io.rowtail.agent.client.AgentUnavailableException;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.FailurePolicy;
import io.rowtail.capture.stream.StreamRunner;
import io.rowtail.cli.output.ChangeWriter;
import io.rowtail.cli.output.ProgressLine;
import io.rowtail.store.Position;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Prints one database's changes, each once. It waits for an agent that goes away, and throws any other failure. */
final class Watcher extends StreamRunner {
    private static final int BATCH_EVENTS = 1024;

    private final String database;
    private final @Nullable String label;
    private final Function<Runnable, ChangeStream> opener;
    private final WatchCommand command;
    private final ProgressLine progress;
    private final AtomicBoolean announced = new AtomicBoolean();
    private @Nullable Position polled;
    private @Nullable Position acknowledged;

    /** @param opener takes the wake-up, and opens a stream at its last acknowledgement */
    Watcher(String database, Function<Runnable, ChangeStream> opener, WatchCommand command, ProgressLine progress) {
        super(new FailurePolicy(database));
        this.database = database;
        this.opener = opener;
        this.command = command;
        this.progress = progress;
        label = command.databases.size() > 1 ? database : null;
    }

    boolean isCutOff() {
        return stream().isEmpty() && !hasGivenUp();
    }

    void openIfDue() {
        if (isDueToOpen()) {
            open(() -> opener.apply(this::wake));
            Optional.ofNullable(acknowledged).ifPresent(this::acknowledge);
        }
    }

    @Override
    protected boolean isWorthRetrying(RuntimeException cause, boolean hasBeenOpen) {
        return hasBeenOpen && cause instanceof AgentUnavailableException;
    }

    @Override
    protected void gaveUp(RuntimeException cause) {
        throw cause;
    }

    @Override
    protected void queueTurn() {
        command.ready.add(this);
    }

    @Override
    public void wake() {
        announce(); // Here, because printing may be stalled by a reader that waits for this line.
        super.wake();
    }

    private void announce() {
        if (!announced.get()
                && stream()
                        .filter(open -> open.status().state() == Status.State.FOLLOWING)
                        .isPresent()
                && announced.compareAndSet(false, true)) {
            progress.say("following " + database);
        }
    }

    /** Prints one batch. Only whole transactions are acknowledged, so that one is never printed from its middle. */
    void print(ChangeWriter writer) throws IOException {
        List<Event> events = poll();
        write(events, writer);
        for (int i = events.size() - 1; i >= 0; i--) {
            if (events.get(i).last()) {
                acknowledge(events.get(i).position());
                return;
            }
        }
    }

    /** Gives one batch to a command. It counts as delivered even if it ends inside a transaction. */
    void deliver(BatchCommand exec) throws InterruptedException {
        List<Event> events = poll();
        if (!events.isEmpty() && exec.deliver(out -> write(events, command.output.writer(out)))) {
            acknowledge(events.get(events.size() - 1).position());
        }
    }

    private List<Event> poll() {
        List<Event> events = new ArrayList<>();
        takeTurn(() -> withStream(open -> addUnseen(open.poll(BATCH_EVENTS), events)));
        if (!events.isEmpty()) {
            polled = events.get(events.size() - 1).position();

            progress.count(events);
            progress.beforeOutput();
        }
        if (stream().filter(open -> !events.isEmpty() || !open.awaitsEvents()).isPresent() && policy.recovered()) {
            progress.say("The agent answers again.");
        }
        return events;
    }

    /** An agent goes on from the last acknowledgement that has reached it. */
    private void addUnseen(List<Event> events, List<Event> unseen) {
        for (Event event : events) {
            if (polled != null && !polled.store().equals(event.transaction().store())) {
                throw new RowtailException(
                        "The agent has dropped the subscription while it was out of reach, so changes may be missing. Start again.");
            }
            if (polled == null || !unseen.isEmpty() || event.position().isAfter(polled)) {
                unseen.add(event);
            }
        }
    }

    private void acknowledge(Position position) {
        acknowledged = position;
        withStream(open -> open.acknowledge(position));
    }

    private void write(List<Event> events, ChangeWriter writer) throws IOException {
        for (Event event : events) {
            if (event.section() > 0 || command.output.showsSchemaChange(event.change(), event.inSnapshot())) {
                writer.write(label, event.transaction(), event.change());
            }
            if (event.last() && command.output.schema) {
                writer.writeEnd(label, event.transaction());
            }
        }
        writer.flush();
    }
}
