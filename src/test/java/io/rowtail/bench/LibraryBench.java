package io.rowtail.bench;

import static org.awaitility.Awaitility.await;

import io.rowtail.capture.Capture;
import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.diff.RowChange;
import io.rowtail.store.Position;
import io.rowtail.testing.Application;
import io.rowtail.testing.Scratch;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The Java API with a durable store: rows a second beside a flat-out writer, and for each second of this JVM's CPU,
 * copying, journal and collector included. Then what a small commit and a DDL statement cost in a database ten times
 * larger.
 */
public final class LibraryBench {
    private static final int ROWS = Figures.size(2_000_000);

    private LibraryBench() {}

    public static void main(String[] args) throws Exception {
        Figures figures = new Figures();
        for (int run = 0; run < Figures.RUNS; run++) {
            rates(figures);
            unfollowed(figures);
            journal(figures);
        }
        for (int run = 0; run <= Figures.RUNS; run++) {
            double[] small = smallCommits(ROWS / 10);
            double[] large = smallCommits(ROWS);
            if (run > 0) { // The first round compiles the code.
                figures.add("one-row commit, cost at ten times the size", large[0] / small[0]);
                figures.add("DDL statement, cost at ten times the size", large[1] / small[1]);
            }
        }
        figures.print();
    }

    private static void rates(Figures figures) throws Exception {
        try (Scratch scratch = new Scratch();
                Application app = new Application()) {
            Path file = create(scratch, app, ROWS);
            double start = cpuSeconds();
            long began = System.nanoTime();
            try (Capture capture = open(scratch, CaptureOptions.Snapshot.INITIAL)) {
                long rows = drain(capture, app, file, "");
                figures.add("snapshot, rows/s", rows / Figures.secondsSince(began));
                figures.add("snapshot, rows per CPU second", rows / (cpuSeconds() - start));
                for (Orders.Phase phase : Orders.phases(ROWS)) {
                    String script = phase.script();
                    start = cpuSeconds();
                    began = System.nanoTime();
                    rows = drain(capture, app, file, script);
                    figures.add(phase.name() + ", rows/s", rows / Figures.secondsSince(began));
                    figures.add(phase.name() + ", rows per CPU second", rows / (cpuSeconds() - start));
                }
            }
        }
    }

    /** No follower can show a higher rate than this. A few of the chosen rows are gone or chosen twice, and count. */
    private static void unfollowed(Figures figures) throws Exception {
        try (Scratch scratch = new Scratch();
                Application app = new Application()) {
            Path file = create(scratch, app, ROWS);
            for (Orders.Phase phase : Orders.phases(ROWS)) {
                String script = phase.script();
                long began = System.nanoTime();
                app.execute(file, script);
                figures.add(phase.name() + ", the writer alone, rows/s", phase.rows() / Figures.secondsSince(began));
            }
        }
    }

    /** Nothing is acknowledged, as when Kafka is down. */
    private static void journal(Figures figures) throws Exception {
        try (Scratch scratch = new Scratch();
                Application app = new Application()) {
            Path file = create(scratch, app, ROWS);
            try (Capture capture = open(scratch, CaptureOptions.Snapshot.NEVER)) {
                for (Orders.Phase phase : Orders.phases(ROWS)) {
                    long bytes = capture.status().journalBytes();
                    long rows = drain(capture, app, file, phase.script(), position -> {});
                    bytes = capture.status().journalBytes() - bytes;
                    figures.add(phase.name() + ", bytes of journal a row", (double) bytes / rows);
                }
            }
        }
    }

    private static Path create(Scratch scratch, Application app, int rows) {
        Path file = scratch.file("app.db");
        app.execute(file, Orders.create() + Orders.fill(rows) + "CREATE TABLE done(n); INSERT INTO done VALUES (0)");
        return file;
    }

    private static double[] smallCommits(int rows) throws Exception {
        try (Scratch scratch = new Scratch();
                Application app = new Application()) {
            Path file = create(scratch, app, rows);
            try (Capture capture = open(scratch, CaptureOptions.Snapshot.NEVER)) {
                drain(capture, app, file, "");
                double start = cpuSeconds();
                drain(capture, app, file, (Orders.ONE_ROW + ";").repeat(Figures.size(100_000)));
                double middle = cpuSeconds();
                drain(
                        capture,
                        app,
                        file,
                        "CREATE TABLE s(a); ALTER TABLE s ADD b; DROP TABLE s;".repeat(Figures.size(1500)));
                return new double[] {middle - start, cpuSeconds() - middle};
            }
        }
    }

    private static Capture open(Scratch scratch, CaptureOptions.Snapshot snapshot) {
        Capture capture = Capture.open(
                scratch.file("app.db"),
                new CaptureOptions().store(scratch.file("state")).snapshot(snapshot));
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(5))
                .until(() -> capture.status().state() == Status.State.FOLLOWING);
        return capture;
    }

    private static long drain(Capture capture, Application app, Path file, String script) throws InterruptedException {
        return drain(capture, app, file, script, capture::acknowledge);
    }

    /** Has the application run the script, and returns how many events came up to its end. */
    private static long drain(Capture capture, Application app, Path file, String script, Consumer<Position> reached)
            throws InterruptedException {
        CompletableFuture<Void> writing =
                CompletableFuture.runAsync(() -> app.execute(file, script + "UPDATE done SET n = n + 1"));
        for (long count = 0; ; ) {
            List<Event> events = capture.poll(2048, Duration.ofMinutes(1));
            count += events.size();
            Event last = events.get(events.size() - 1);
            reached.accept(last.position());
            if (last.change() instanceof RowChange row
                    && row.before() != null
                    && row.table().name().equals("done")) {
                writing.join();
                return count;
            }
        }
    }

    private static double cpuSeconds() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
    }
}
