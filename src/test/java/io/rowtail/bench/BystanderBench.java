package io.rowtail.bench;

import io.rowtail.testing.Local;
import io.rowtail.testing.Scratch;
import java.nio.file.Path;
import java.sql.Connection;

/**
 * What {@code watch --json} spends on tables that it has nothing to say about: on writes to one that is not captured, and
 * on thousands that a CREATE TABLE leaves alone. Each is measured after a warm-up.
 */
public final class BystanderBench {
    private static final int ROWS = Figures.size(1_000_000);
    private static final int TABLES = Figures.size(5_000);
    private static final int CREATED = Figures.size(300);
    private static final String MARKER = "CREATE TABLE marker(n);";
    private static final String MARK = "INSERT INTO marker VALUES (1)";

    private BystanderBench() {}

    public static void main(String[] args) throws Exception {
        Figures figures = new Figures();
        for (int run = 0; run < Figures.RUNS; run++) {
            uncaptured(figures);
            createTable(false, figures);
            createTable(true, figures);
        }
        figures.print();
    }

    private static void uncaptured(Figures figures) throws Exception {
        try (Scratch scratch = new Scratch();
                Connection db = Local.connect(scratch.file("app.db"))) {
            Local.execute(db, Orders.create() + MARKER + Orders.fill(ROWS));
            try (Launcher watch = new Launcher("256m", "watch", scratch.file("app.db"), "--table", "marker")) {
                watch.following();
                long marks = 0;
                for (Orders.Phase phase : Orders.phases(ROWS)) {
                    WatchBench.repeat(db, phase.statement(), phase.transactions() / 5);
                    Local.execute(db, MARK);
                    watch.await(++marks);
                    double following = watch.cpuSeconds();
                    double writing = WatchBench.threadSeconds();
                    WatchBench.repeat(db, phase.statement(), phase.transactions());
                    writing = WatchBench.threadSeconds() - writing;
                    Local.execute(db, MARK);
                    watch.await(++marks);
                    figures.add(
                            "uncaptured table, " + phase.name() + ", CPU / writer's",
                            (watch.cpuSeconds() - following) / writing);
                }
            }
        }
    }

    private static void createTable(boolean durable, Figures figures) throws Exception {
        try (Scratch scratch = new Scratch();
                Connection db = Local.connect(scratch.file("app.db"))) {
            Local.execute(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN;" + MARKER);
            create(db, "t", TABLES);
            Local.execute(db, "COMMIT");
            Path file = scratch.file("app.db");
            try (Launcher watch = durable
                    ? new Launcher("256m", "watch", file, "--state", scratch.file("state"))
                    : new Launcher("256m", "watch", file)) {
                watch.following();
                create(db, "u", CREATED);
                Local.execute(db, MARK);
                watch.await(1);
                double following = watch.cpuSeconds();
                create(db, "v", CREATED);
                Local.execute(db, MARK);
                watch.await(2);
                figures.add(
                        "%s, CREATE TABLE among %,d, CPU ms".formatted(durable ? "--state" : "temporary store", TABLES),
                        1000 * (watch.cpuSeconds() - following) / CREATED);
            }
        }
    }

    private static void create(Connection db, String prefix, int count) throws Exception {
        for (int i = 0; i < count; i++) {
            Local.execute(db, "CREATE TABLE " + prefix + i + "(id INTEGER PRIMARY KEY, name TEXT, total REAL)");
        }
    }
}
