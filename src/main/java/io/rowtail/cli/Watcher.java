package io.rowtail.cli;

import static java.util.Objects.requireNonNull;

import io.rowtail.ReadyQueue;
import io.rowtail.capture.Capture;
import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.diff.RowChange;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Prints one database's changes. It queues itself whenever it has something to do. */
final class Watcher implements AutoCloseable {
    private static final int BATCH_EVENTS = 1024;

    private final Path database;
    private final @Nullable String label;
    private final ProgressLine progress;

    private final AtomicBoolean announced = new AtomicBoolean();
    private volatile @Nullable Capture capture;
    private long snapshotRows;

    /** @param labelled whether each line names the database */
    Watcher(Path database, boolean labelled, ProgressLine progress) {
        this.database = database;
        this.progress = progress;
        label = labelled ? database.toString() : null;
    }

    void open(CaptureOptions options, ReadyQueue<Watcher> ready) {
        Runnable wakeUp = () -> {
            announce(); // Here, because printing may be stalled by a reader that waits for this line.
            ready.add(this);
        };
        capture = Capture.open(
                database,
                options.changes(change -> change instanceof RowChange)
                        .onWarning(progress::say)
                        .onWakeUp(wakeUp));
        wakeUp.run();
    }

    private void announce() {
        Capture open = capture;
        if (!announced.get()
                && open != null
                && open.status().state() == Status.State.FOLLOWING
                && announced.compareAndSet(false, true)) {
            progress.say("following " + database);
        }
    }

    /** Prints one batch. Only whole transactions are acknowledged, so that one is never printed from its middle. */
    void print(ChangeWriter writer) throws IOException, InterruptedException {

        Capture open = requireNonNull(capture);
        List<Event> events = open.poll(BATCH_EVENTS, Duration.ZERO);
        if (events.isEmpty()) {
            return;
        }
        progress.beforeOutput();
        Event lastWhole = null;
        for (Event event : events) {
            if (event.change() instanceof RowChange change) {
                writer.write(label, event.transaction(), change);
                snapshotRows += event.inSnapshot() ? 1 : 0;
            }
            lastWhole = event.last() ? event : lastWhole;
        }
        writer.flush();
        if (lastWhole != null) {
            open.acknowledge(lastWhole.position());
        }
    }

    Status status() {
        return requireNonNull(capture).status();
    }

    long snapshotRows() {
        return snapshotRows;
    }

    @Override
    public void close() {
        Capture open = capture;
        if (open != null) {
            open.close();
        }
    }
}
