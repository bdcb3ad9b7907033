package io.rowtail.bench;

import io.rowtail.testing.Local;
import io.rowtail.testing.Scratch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/** Latency and CPU of {@code watch} on 1 GB with the default rollback journal, at 20 commits a second. */
public final class RollbackBench {
    private static final int ROWS = Figures.size(1_000_000);
    private static final int COMMITS = Figures.size(400);
    private static final long PERIOD_NANOS = 50_000_000;

    private RollbackBench() {}

    public static void main(String[] args) throws Exception {
        Figures figures = new Figures();
        try (Scratch scratch = new Scratch()) {
            Path file = Local.run(
                    scratch.file("app.db"),
                    "CREATE TABLE t(id INTEGER PRIMARY KEY, n, pad);"
                            + "INSERT INTO t SELECT i, 0, randomblob(990) FROM " + Local.series(ROWS));
            figures.add("database, MB", Files.size(file) / 1e6);
            for (int run = 0; run < Figures.RUNS; run++) {
                measure(file, scratch.file("state"), figures);
            }
        }
        figures.print();
    }

    private static void measure(Path file, Path state, Figures figures) throws Exception {
        try (Launcher watch = new Launcher("256m", "watch", file, "--state", state).following();
                Connection db = Local.connect(file)) {
            Local.execute(db, "PRAGMA synchronous = FULL; PRAGMA busy_timeout = 0");
            long[] nanos = new long[COMMITS];
            double cpu = watch.cpuSeconds();
            long start = System.nanoTime();
            for (int i = 0; i < COMMITS; i++) {
                LockSupport.parkNanos(start + i * PERIOD_NANOS - System.nanoTime());
                Local.execute(db, "UPDATE t SET n = n + 1 WHERE id = (SELECT abs(random()) % " + ROWS + " + 1)");
                long committed = System.nanoTime();
                nanos[i] = watch.await(i + 1) - committed;
            }
            figures.add("% of a core", 100 * (watch.cpuSeconds() - cpu) / Figures.secondsSince(start));
            Arrays.sort(nanos);
            figures.add("commit to output, p99 ms", nanos[COMMITS * 99 / 100] / 1e6);
        }
    }
}
