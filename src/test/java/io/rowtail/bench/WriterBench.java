package io.rowtail.bench;

import io.rowtail.testing.Local;
import io.rowtail.testing.Scratch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;

/** What a flat-out application keeps of its speed: while Rowtail follows it, and under a capture trigger instead. */
public final class WriterBench {
    private static final int COMMITS = 300_000;
    private static final String TRIGGER = """
            CREATE TABLE changes(id INTEGER PRIMARY KEY, op TEXT, image TEXT);
            CREATE TRIGGER captured AFTER INSERT ON orders BEGIN
              INSERT INTO changes(op, image) VALUES
                ('c', json_object('id', new.id, 'state', new.state, 'detail', hex(new.detail), 'total', new.total));
            END""";

    private WriterBench() {}

    public static void main(String[] args) throws Exception {
        Figures figures = new Figures();
        for (int run = 0; run < Figures.RUNS; run++) {
            double alone = rate("", false, figures);
            figures.add("alone, commits/s", alone);
            figures.add("followed by watch --state, % of that", 100 * rate("", true, figures) / alone);
            figures.add("with a capture trigger, % of that", 100 * rate(TRIGGER, false, figures) / alone);
        }
        figures.print();
    }

    private static double rate(String extra, boolean followed, Figures figures) throws Exception {
        try (Scratch scratch = new Scratch();
                Connection db = Local.connect(scratch.file("app.db"))) {
            Path file = scratch.file("app.db");
            Local.execute(db, Orders.create() + "PRAGMA busy_timeout = 0;" + extra);
            try (Launcher watch = followed
                    ? new Launcher("256m", "watch", file, "--state", scratch.file("state")).following()
                    : null) {
                WatchBench.repeat(db, Orders.ONE_ROW, COMMITS);
                long start = System.nanoTime();
                WatchBench.repeat(db, Orders.ONE_ROW, COMMITS);
                double rate = COMMITS / Figures.secondsSince(start);
                if (followed) {
                    watch.await(2L * COMMITS);
                    figures.add("largest WAL while followed, MiB", Files.size(Path.of(file + "-wal")) / 1048576.0);
                }
                return rate;
            }
        }
    }
}
