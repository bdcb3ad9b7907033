package io.rowtail.bench;

import io.rowtail.testing.Local;
import io.rowtail.testing.Scratch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;

/** What a flat-out application keeps of its speed: while Rowtail follows it, and under a capture trigger instead. */
public final class WriterBench {
    private static final int COMMITS = Figures.size(200_000);
    private static final int SUBSCRIPTIONS = 3;
    private static final String TRIGGER = """
            CREATE TABLE changes(id INTEGER PRIMARY KEY, op TEXT, image TEXT);
            CREATE TRIGGER captured AFTER INSERT ON orders BEGIN
              INSERT INTO changes(op, image) VALUES
                ('c', json_object('id', new.id, 'state', new.state, 'detail', hex(new.detail), 'total', new.total));
            END""";

    /** Sets up what the writer runs beside, and returns the writer's rate. */
    private interface Trial {
        double run(Connection db, Scratch scratch) throws Exception;
    }

    private WriterBench() {}

    public static void main(String[] args) throws Exception {
        Figures figures = new Figures();
        for (int run = 0; run < Figures.RUNS; run++) {
            double alone = run((db, scratch) -> rate(db));
            figures.add("alone, commits/s", alone);
            figures.add(
                    "followed by watch --state, % of that",
                    100 * run((db, scratch) -> watched(db, scratch, figures)) / alone);
            figures.add(
                    "three subscriptions, recorded, % of that",
                    100 * run((db, scratch) -> served(db, scratch, false, figures)) / alone);
            figures.add(
                    "three subscriptions, recorded and read, % of that",
                    100 * run((db, scratch) -> served(db, scratch, true, figures)) / alone);
            figures.add("with a capture trigger, % of that", 100 * run((db, scratch) -> triggered(db)) / alone);
        }
        figures.print();
    }

    private static double run(Trial trial) throws Exception {
        try (Scratch scratch = new Scratch();
                Connection db = Local.connect(scratch.file("app.db"))) {
            Local.execute(db, Orders.create() + "PRAGMA busy_timeout = 0");
            return trial.run(db, scratch);
        }
    }

    private static double watched(Connection db, Scratch scratch, Figures figures) throws Exception {
        Path file = scratch.file("app.db");
        try (Launcher watch = new Launcher("256m", "watch", file, "--state", scratch.file("state")).following()) {
            double rate = rate(db);
            watch.await(2L * COMMITS);
            figures.add("largest WAL while followed, MiB", Files.size(Path.of(file + "-wal")) / 1048576.0);
            return rate;
        }
    }

    private static double served(Connection db, Scratch scratch, boolean readsMeanwhile, Figures figures)
            throws Exception {
        try (Subscribers subscribers = new Subscribers(scratch, SUBSCRIPTIONS)) {
            if (readsMeanwhile) {
                subscribers.startReading(2L * COMMITS);
            }
            double serving = subscribers.agentCpuSeconds();
            double writing = WatchBench.threadSeconds();
            double rate = rate(db);
            writing = WatchBench.threadSeconds() - writing;
            if (!readsMeanwhile) {
                subscribers.startReading(2L * COMMITS);
            }
            subscribers.await();
            if (readsMeanwhile) {
                figures.add("their agent, CPU / writer's", (subscribers.agentCpuSeconds() - serving) / writing);
            }
            return rate;
        }
    }

    private static double triggered(Connection db) throws Exception {
        Local.execute(db, TRIGGER);
        return rate(db);
    }

    /** After as many commits to warm up. */
    private static double rate(Connection db) throws Exception {
        WatchBench.repeat(db, Orders.ONE_ROW, COMMITS);
        long start = System.nanoTime();
        WatchBench.repeat(db, Orders.ONE_ROW, COMMITS);
        return COMMITS / Figures.secondsSince(start);
    }
}
