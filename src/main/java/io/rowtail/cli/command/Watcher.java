package io.rowtail.cli.command;

import static java.util.Objects.requireNonNull;

import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.stream.EventSource;
import io.rowtail.cli.output.ChangeWriter;
import io.rowtail.cli.output.ProgressLine;
import io.rowtail.support.ReadyQueue;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Prints one database's changes. It queues itself whenever it has something to do. */
final class Watcher implements AutoCloseable {
    private static final int BATCH_EVENTS = 1024;

    private final String database;
    private final @Nullable String label;
    private final OutputOptions output;
    private final ProgressLine progress;

    private final AtomicBoolean announced = new AtomicBoolean();
    private volatile @Nullable EventSource followed;

    /** @param labelled whether each line names the database */
    Watcher(String database, boolean labelled, OutputOptions output, ProgressLine progress) {
        this.database = database;
        this.output = output;
        this.progress = progress;
        label = labelled ? database : null;
    }

    /** @param opener takes the stream's wake-up */
    EventSource open(Function<Runnable, EventSource> opener, ReadyQueue<Watcher> ready) {
        Runnable wakeUp = () -> {
            announce(); // Here, because printing may be stalled by a reader that waits for this line.
            ready.add(this);
        };
        EventSource open = opener.apply(wakeUp);
        followed = open;
        wakeUp.run();
        return open;
    }

    private void announce() {
        EventSource open = followed;
        if (!announced.get()
                && open != null
                && open.status().state() == Status.State.FOLLOWING
                && announced.compareAndSet(false, true)) {
            progress.say("following " + database);
        }
    }

    /** Prints one batch. Only whole transactions are acknowledged, so that one is never printed from its middle. */
    void print(ChangeWriter writer) throws IOException {
        EventSource open = requireNonNull(followed);
        List<Event> events = poll(open);
        write(events, writer);
        for (int i = events.size() - 1; i >= 0; i--) {
            if (events.get(i).last()) {
                open.acknowledge(events.get(i).position());
                return;
            }
        }
    }

    /** Gives one batch to a command. It counts as delivered even if it ends inside a transaction. */
    void deliver(BatchCommand command) throws InterruptedException {
        EventSource open = requireNonNull(followed);
        List<Event> events = poll(open);
        if (!events.isEmpty() && command.deliver(out -> write(events, output.writer(out)))) {
            open.acknowledge(events.get(events.size() - 1).position());
        }
    }

    private List<Event> poll(EventSource open) {
        List<Event> events = open.poll(BATCH_EVENTS);
        if (!events.isEmpty()) {
            progress.count(events);
            progress.beforeOutput();
        }
        return events;
    }

    private void write(List<Event> events, ChangeWriter writer) throws IOException {
        for (Event event : events) {
            if (event.section() > 0 || output.showsSchemaChange(event.change(), event.inSnapshot())) {
                writer.write(label, event.transaction(), event.change());
            }
            if (event.last() && output.schema) {
                writer.writeEnd(label, event.transaction());
            }
        }
        writer.flush();
    }

    @Override
    public void close() {
        EventSource open = followed;
        if (open != null) {
            open.close();
        }
    }
}
