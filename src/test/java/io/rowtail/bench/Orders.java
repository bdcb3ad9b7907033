package io.rowtail.bench;

import io.rowtail.testing.Local;
import java.util.List;

/** The benchmarks' table, with rows of about 190 bytes and one index, and what is written to it. */
final class Orders {
    /** One statement that is committed many times. */
    record Phase(String name, String statement, int transactions) {
        String script() {
            return (statement + ";").repeat(transactions);
        }

        int rows() {
            return statement.equals(ONE_ROW) ? transactions : BATCH * transactions;
        }
    }

    private static final int BATCH = 100;

    static final String ONE_ROW = "INSERT INTO orders(state, detail, total) VALUES ('new', randomblob(160), 9.5)";

    private Orders() {}

    static String create() {
        return """
                PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
                CREATE TABLE orders(id INTEGER PRIMARY KEY, state TEXT, detail BLOB, total REAL);
                CREATE INDEX orders_state ON orders(state);
                CREATE TEMP TABLE batch AS SELECT i FROM %s;
                """.formatted(Local.series(BATCH));
    }

    static String fill(int rows) {
        return "INSERT INTO orders(state, detail, total) SELECT 's' || (i % 40), randomblob(100 + i % 120), i / 4.0 FROM "
                + Local.series(rows) + "; PRAGMA wal_checkpoint(TRUNCATE);";
    }

    static List<Phase> phases(int rows) {
        String chosen = " WHERE id IN (SELECT 1 + abs(random() % " + rows + ") FROM batch)";
        return List.of(
                new Phase(
                        "append",
                        "INSERT INTO orders(state, detail, total) SELECT 'new', randomblob(160), 9.5 FROM batch",
                        Figures.size(10_000)),
                new Phase("random update", "UPDATE orders SET total = total + 1" + chosen, Figures.size(1_500)),
                new Phase("random delete", "DELETE FROM orders" + chosen, Figures.size(1_000)),
                new Phase("one-row commits", ONE_ROW, Figures.size(100_000)));
    }
}
