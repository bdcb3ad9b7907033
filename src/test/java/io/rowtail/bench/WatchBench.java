package io.rowtail.bench;

import io.rowtail.testing.Local;
import io.rowtail.testing.Scratch;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;

/** The CPU time of {@code watch --json} beside that of SQLite writing the same rows; then its latency and idle cost. */
public final class WatchBench {
    private static final int ROWS = Figures.size(1_000_000);
    private static final int IDLE_MILLIS = Figures.size(10_000);

    private WatchBench() {}

    public static void main(String[] args) throws Exception {
        Figures figures = new Figures();
        for (int run = 0; run < Figures.RUNS; run++) {
            measure(false, figures);
            measure(true, figures);
        }
        figures.print();
    }

    private static void measure(boolean durable, Figures figures) throws Exception {
        String store = durable ? "--state, " : "temporary store, ";
        try (Scratch scratch = new Scratch();
                Connection db = Local.connect(scratch.file("app.db"))) {
            Path file = scratch.file("app.db");
            Local.execute(db, Orders.create());
            double writing = threadSeconds();
            Local.execute(db, Orders.fill(ROWS));
            writing = threadSeconds() - writing;
            try (Launcher watch = durable
                    ? new Launcher("256m", "watch", file, "--snapshot", "--state", scratch.file("state"))
                    : new Launcher("256m", "watch", file, "--snapshot")) {
                long lines = ROWS;
                watch.following().await(lines);
                figures.add(store + "snapshot, CPU / writer's", watch.cpuSeconds() / writing);
                for (Orders.Phase phase : Orders.phases(ROWS)) {
                    lines += repeat(db, phase.statement(), phase.transactions() / 5);
                    watch.await(lines);
                    double following = watch.cpuSeconds();
                    long start = System.nanoTime();
                    writing = threadSeconds();
                    long rows = repeat(db, phase.statement(), phase.transactions());
                    writing = threadSeconds() - writing;
                    lines += rows;
                    double seconds = (watch.await(lines) - start) / 1e9;
                    figures.add(store + phase.name() + ", CPU / writer's", (watch.cpuSeconds() - following) / writing);
                    figures.add(store + phase.name() + ", rows/s", rows / seconds);
                }
                figures.add(store + "commit to output, p99 ms", latencyMillis(db, watch, lines));
                Thread.sleep(Figures.size(3000));
                double idle = watch.cpuSeconds();
                Thread.sleep(IDLE_MILLIS);
                figures.add(store + "idle, % of a core", 100_000 * (watch.cpuSeconds() - idle) / IDLE_MILLIS);
            }
        }
    }

    /** Some commits come after pauses long enough for Rowtail to have gone idle. */
    private static double latencyMillis(Connection db, Launcher watch, long lines) throws Exception {
        long[] nanos = new long[Figures.size(300)];
        for (int i = 0; i < nanos.length; i++) {
            Thread.sleep(i % 10 * 5L);
            repeat(db, Orders.ONE_ROW, 1);
            long committed = System.nanoTime();
            nanos[i] = watch.await(lines + i + 1) - committed;
        }
        Arrays.sort(nanos);
        return nanos[nanos.length * 99 / 100] / 1e6;
    }

    /** Returns how many rows changed. */
    static long repeat(Connection db, String sql, int times) throws SQLException {
        long rows = 0;
        try (PreparedStatement statement = db.prepareStatement(sql)) {
            for (int i = 0; i < times; i++) {
                rows += statement.executeUpdate();
            }
        }
        return rows;
    }

    static double threadSeconds() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1e9;
    }
}
