package io.rowtail.it;

import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/**
 * An application that keeps committing seeded inserts, updates and deletes to the table {@code items} of its
 * databases. Each row that it writes carries a version, which rises with every commit.
 */
final class Load implements AutoCloseable {
    /** Sorts after every other row, so its event is a database's last even in a catch-up. */
    static final long LAST_ID = Integer.MAX_VALUE;

    private static final int BUSY_IDS = 2_000;
    private static final int MAX_ROWS_PER_STATEMENT = 20;
    private static final int PAUSE_MILLIS = 10;
    private static final int SLOW_PAUSE_MILLIS = 100;

    private final List<AppDatabase> databases = new CopyOnWriteArrayList<>();
    private final AtomicLong version = new AtomicLong();
    private final Random random = new Random(1);
    private final CompletableFuture<Void> writing =
            CompletableFuture.runAsync(this::write, task -> new Thread(task).start());
    private volatile boolean stopping;
    private volatile boolean isSlow;

    /** Creates a database with this many rows, and writes to it from now on. */
    void add(Path path, int rows) throws SQLException {
        databases.add(AppDatabase.create(
                path, "CREATE TABLE items (id INTEGER PRIMARY KEY, version INTEGER, note TEXT);" + upsert(1, rows, 0)));
    }

    List<AppDatabase> databases() {
        return databases;
    }

    /** The version of the latest commit. Fails if the application has met an error. */
    long version() {
        writing.getNow(null);
        return version.get();
    }

    void setSlow(boolean slow) {
        isSlow = slow;
    }

    /** Stops, and ends each database with the row {@link #LAST_ID}. */
    void finish() throws SQLException {
        stop();
        for (AppDatabase database : databases) {
            database.execute(upsert(LAST_ID, 1, version.incrementAndGet()));
        }
    }

    @Override
    public void close() throws SQLException {
        stop();
        for (AppDatabase database : databases) {
            database.close();
        }
    }

    private void stop() {
        stopping = true;
        writing.join();
    }

    private void write() {
        try {
            while (!stopping) {
                Thread.sleep(isSlow ? SLOW_PAUSE_MILLIS : PAUSE_MILLIS);
                if (!databases.isEmpty()) {
                    databases.get(random.nextInt(databases.size())).execute(transaction());
                }
            }
        } catch (SQLException | InterruptedException e) {
            throw new IllegalStateException("The application failed", e);
        }
    }

    private String transaction() {
        int doomed = random.nextInt(BUSY_IDS);
        return "BEGIN; DELETE FROM items WHERE id BETWEEN %d AND %d; %s; COMMIT"
                .formatted(
                        doomed,
                        doomed + random.nextInt(MAX_ROWS_PER_STATEMENT / 4),
                        upsert(
                                random.nextInt(BUSY_IDS),
                                1 + random.nextInt(MAX_ROWS_PER_STATEMENT),
                                version.incrementAndGet()));
    }

    private static String upsert(long first, int count, long version) {
        return """
                WITH RECURSIVE ids (id) AS (SELECT %d UNION ALL SELECT id + 1 FROM ids LIMIT %d)
                REPLACE INTO items SELECT id, %d, printf('%%.*c', 1 + id %% 100, '.') FROM ids
                """.formatted(first, count, version);
    }
}
