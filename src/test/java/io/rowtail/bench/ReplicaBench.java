package io.rowtail.bench;

import io.rowtail.testing.Local;
import io.rowtail.testing.Scratch;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** How far a reader of a replica is behind a writer of one-row commits, at a high rate and at a low one. */
public final class ReplicaBench {
    private static final int ROWS = Figures.size(200_000);
    private static final int FAST_RATE = 20_000;
    private static final int SLOW_RATE = 100;
    private static final int SECONDS = 10;
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    private ReplicaBench() {}

    public static void main(String[] args) throws Exception {
        Figures figures = new Figures();
        for (int run = 0; run < Figures.RUNS; run++) {
            measure(figures);
        }
        figures.print();
    }

    private static void measure(Figures figures) throws Exception {
        try (Scratch scratch = new Scratch();
                Connection db = Local.connect(scratch.file("app.db"))) {
            Path copy = scratch.file("replica.db");
            Local.execute(db, Orders.create() + Orders.fill(ROWS));
            long start = System.nanoTime();
            try (Launcher replicate = new Launcher("256m", "replicate", scratch.file("app.db"), copy)) {
                replicate.saying("caught up");
                figures.add("first copy, with the start, rows/s", ROWS / Figures.secondsSince(start));
                try (Connection reader = Local.connect(copy);
                        PreparedStatement insert = db.prepareStatement(Orders.ONE_ROW);
                        PreparedStatement newest = reader.prepareStatement("SELECT max(id) FROM orders")) {
                    long rows = ROWS;
                    for (int rate : new int[] {0, FAST_RATE, SLOW_RATE}) {
                        // The first round warms up.
                        Figures kept = rate == 0 ? new Figures() : figures;
                        rows = write(insert, newest, rate == 0 ? FAST_RATE : rate, rows, kept);
                    }
                }
            }
        }
    }

    /** One thread commits on schedule, and in between looks at what has arrived. Returns the last row's id. */
    private static long write(
            PreparedStatement insert, PreparedStatement newest, int rate, long before, Figures figures)
            throws SQLException {
        long[] nanos = new long[Figures.size(rate * SECONDS)];
        long start = System.nanoTime();
        int written = 0;
        for (int arrived = 0; arrived < nanos.length; LockSupport.parkNanos(SECOND / 2000)) {
            long due = Math.min(nanos.length, (System.nanoTime() - start) * rate / SECOND);
            for (long limit = Math.min(due, written + 500L); written < limit; written++) {
                insert.executeUpdate();
                nanos[written] = System.nanoTime();
                if (written == nanos.length - 1) {
                    figures.add(
                            "%,d a second: commits/s reached".formatted(rate),
                            nanos.length / Figures.secondsSince(start));
                }
            }
            try (ResultSet row = newest.executeQuery()) {
                row.next();
                for (long now = System.nanoTime(); arrived < row.getLong(1) - before; arrived++) {
                    nanos[arrived] = now - nanos[arrived];
                }
            }
            if (Figures.secondsSince(start) > 30 * SECONDS) {
                throw new IllegalStateException("Only %d of %d commits have arrived.".formatted(arrived, nanos.length));
            }
        }
        figures.add("%,d a second: last commit to reader, ms".formatted(rate), nanos[nanos.length - 1] / 1e6);
        Arrays.sort(nanos);
        figures.add("%,d a second: commit to reader, p99 ms".formatted(rate), nanos[nanos.length * 99 / 100] / 1e6);
        return before + nanos.length;
    }
}
