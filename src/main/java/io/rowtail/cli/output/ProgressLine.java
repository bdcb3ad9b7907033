package io.rowtail.cli.output;

import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.stream.StreamRunner;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One line on stderr that shows how a long copy or snapshot is going, and is gone before anything else is printed. */
public final class ProgressLine implements AutoCloseable {
    private static final long QUIET_NANOS = 500_000_000;
    private static final long REDRAW_NANOS = 100_000_000;
    private static final int BAR_WIDTH = 20;

    // Java 17 cannot ask whether one stream is a terminal, so the launcher does.
    private final boolean enabled = Boolean.getBoolean("rowtail.terminal.stderr");
    private final boolean sharesTerminal = Boolean.getBoolean("rowtail.terminal.stdout");

    private final Executor speaker = Executors.newSingleThreadExecutor();
    private long nextDraw = System.nanoTime() + QUIET_NANOS;
    private boolean visible;
    private final AtomicLong snapshotRows = new AtomicLong();

    /** Takes note of events that have been polled. Safe on any thread. */
    public void count(List<Event> events) {
        if (enabled) {
            snapshotRows.addAndGet(events.stream()
                    .filter(event -> event.inSnapshot() && event.section() > 0)
                    .count());
        }
    }

    /** Shows the first database that has something to show. */
    public void update(Collection<? extends StreamRunner> databases) {
        update(() -> databases.stream()
                .flatMap(database -> database.stream().stream())
                .map(stream -> describe(stream.status(), snapshotRows.get()))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null));
    }

    /** Asks for the text only when it is time to draw. */
    public void update(Supplier<@Nullable String> progress) {
        if (!enabled || System.nanoTime() - nextDraw < 0) {
            return;
        }
        nextDraw = System.nanoTime() + REDRAW_NANOS;
        String text = progress.get();
        if (text == null) {
            clear();
        } else {
            draw(text);
        }
    }

    static @Nullable String describe(Status status, long snapshotRows) {
        if (status.snapshotTablesLeft() > 0) {
            return "snapshot: %,d rows so far, tables left: %d".formatted(snapshotRows, status.snapshotTablesLeft());
        }
        if (status.state() != Status.State.COPYING && status.state() != Status.State.CATCHING_UP) {
            return null;
        }
        int done = (int) (BAR_WIDTH * status.scannedBytes() / Math.max(1, status.databaseBytes()));
        return "%s [%s] %,d of %,d MiB"
                .formatted(
                        status.state() == Status.State.COPYING ? "copying" : "catching up",
                        "#".repeat(done) + " ".repeat(BAR_WIDTH - done),
                        status.scannedBytes() >> 20,
                        status.databaseBytes() >> 20);
    }

    private synchronized void draw(String text) {
        System.err.print("\r\033[Krowtail: " + text);
        visible = true;
    }

    private synchronized void clear() {
        if (visible) {
            System.err.print("\r\033[K");
            visible = false;
        }
    }

    /** Makes way for rows, if they go to the terminal too. */
    public void beforeOutput() {
        if (sharesTerminal) {
            clear();
        }
    }

    /** Prints from a thread of its own, since the engine's threads must not wait for a full pipe. */
    public void say(String message) {
        speaker.execute(() -> {
            clear();
            StandardStreams.say(message);
        });
    }

    /** Gives what has been said time to be printed. */
    @Override
    public void close() {
        CompletableFuture.runAsync(this::clear, speaker)
                .completeOnTimeout(null, 1, TimeUnit.SECONDS)
                .join();
    }
}
