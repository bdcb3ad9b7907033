package io.rowtail.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** An application in another process that writes as fast as it can. Any error makes it exit with a failure. */
public final class Writer implements AutoCloseable {
    /** The table that all modes but {@link Mode#RANDOM} append to. */
    public static final String LOG = "CREATE TABLE log(id INTEGER PRIMARY KEY, v)";

    public enum Mode {
        /** {@link RandomWork} with a tiny cache, between checkpoints of all four kinds. */
        RANDOM,
        /** One-row commits, with no busy timeout. */
        FLAT_OUT,
        /** One-row commits under {@code synchronous=FULL}, where much of the time a commit frame is not yet a commit. */
        SYNCED,
        /** A new connection for each one-row commit. */
        RECONNECTING,
        /** The same with no busy timeout, and a pause after each. */
        VISITING,
        /** One connection with no busy timeout, whose pauses are too short for a time stamp to settle. */
        STEADY
    }

    private final Process process;

    public Writer(Path database, Mode mode, int count, long seed) {
        process = Jvm.start(Writer.class, database, mode, count, seed);
    }

    /** {@link RandomWork} with a tiny cache and short pauses, outside WAL mode. It has a busy timeout only without a journal. */
    public Writer(Path database, String journalMode, int count, long seed) {
        process = Jvm.start(Writer.class, database, Mode.RANDOM, count, seed, journalMode);
    }

    public Writer(Path database, Mode mode, int count) {
        this(database, mode, count, 0);
    }

    public Writer awaitFirstCommit() {
        try {
            process.getInputStream().read();
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public boolean isRunning() {
        return process.isAlive();
    }

    public void awaitSuccess() {
        if (process.onExit().join().exitValue() != 0) {
            throw new AssertionError("The application got an error.");
        }
    }

    /** Ends the process as kill -9 does. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    public static void main(String[] args) throws SQLException {
        Path database = Path.of(args[0]);
        int count = Integer.parseInt(args[2]);
        switch (Mode.valueOf(args[1])) {
            case RANDOM -> {
                if (args.length > 4) {
                    random(database, args[4], count, Long.parseLong(args[3]));
                } else {
                    random(database, count, Long.parseLong(args[3]));
                }
            }
            case FLAT_OUT -> append(database, count, "PRAGMA synchronous = NORMAL; PRAGMA busy_timeout = 0");
            case SYNCED -> append(database, count, "PRAGMA synchronous = FULL");
            case RECONNECTING -> {
                for (int i = 0; i < count; i++) {
                    append(database, 1, "PRAGMA synchronous = NORMAL");
                }
            }
            case STEADY -> {
                try (Connection db = DriverManager.getConnection("jdbc:sqlite:" + database + "?busy_timeout=0")) {
                    for (int i = 0; i < count; i++) {
                        Local.execute(db, "INSERT INTO log(v) VALUES (1)");
                        System.out.println();
                        LockSupport.parkNanos(8_000_000);
                    }
                }
            }
            case VISITING -> {
                for (int i = 0; i < count; i++) {
                    try (Connection db = DriverManager.getConnection("jdbc:sqlite:" + database + "?busy_timeout=0")) {
                        Local.execute(db, "INSERT INTO log(v) VALUES (1)");
                    }
                    System.out.println();
                    LockSupport.parkNanos(10_000_000);
                }
            }
        }
    }

    private static void append(Path database, int count, String settings) throws SQLException {
        try (Connection db = Local.connect(database)) {
            Local.execute(db, settings);
            try (PreparedStatement insert = db.prepareStatement("INSERT INTO log(v) VALUES (randomblob(100))")) {
                for (int i = 0; i < count; i++) {
                    insert.executeUpdate();
                    if (i == 0) {
                        System.out.println();
                    }
                }
            }
        }
    }

    private static void random(Path database, String journalMode, int count, long seed) throws SQLException {
        Random random = new Random(seed);
        try (Connection db = Local.connect(database)) {
            Local.execute(db, "PRAGMA cache_size = 8; PRAGMA synchronous = FULL; PRAGMA journal_mode = " + journalMode);
            Local.execute(
                    db, "PRAGMA busy_timeout = " + (List.of("MEMORY", "OFF").contains(journalMode) ? 10_000 : 0));
            RandomWork work = new RandomWork(db, seed, !journalMode.equals("OFF"));
            for (int i = 0; i < count; i++) {
                work.step();
                LockSupport.parkNanos(List.of(0, 0, 0, 1, 2, 40).get(random.nextInt(6)) * 1_000_000L);
            }
        }
    }

    private static void random(Path database, int count, long seed) throws SQLException {
        List<String> modes = List.of("PASSIVE", "FULL", "RESTART", "TRUNCATE");
        Random random = new Random(seed);
        try (Connection db = Local.connect(database)) {
            Local.execute(db, "PRAGMA cache_size = 8; PRAGMA wal_autocheckpoint = 50; PRAGMA journal_size_limit = 0");
            RandomWork work = new RandomWork(db, seed);
            for (int i = 0; i < count; i++) {
                work.step();
                if (random.nextInt(4) == 0) {
                    Local.execute(db, "PRAGMA wal_checkpoint(" + modes.get(random.nextInt(modes.size())) + ")");
                }
            }
        }
    }
}
