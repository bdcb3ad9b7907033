package io.rowtail.testing;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;

/** Seeded random transactions of every kind, on every kind of table. */
public final class RandomWork {
    public static final String SCHEMA = """
            CREATE TABLE aliased(k INTEGER PRIMARY KEY, x REAL, y TEXT, z);
            CREATE INDEX aliased_y ON aliased(y);
            CREATE TABLE textual(x, k TEXT COLLATE NOCASE PRIMARY KEY, y NUMERIC, z BLOB);
            CREATE TABLE heap(k, x FLOAT, y, z);
            CREATE TABLE tree(x, y DOUBLE, z, k INT, p TEXT NOT NULL DEFAULT 'p', PRIMARY KEY (p, k DESC)) WITHOUT ROWID;
            CREATE TABLE "Strict ""é"" "(k INT, v ANY AS (k + 1), x ANY, y ANY, s TEXT AS (typeof(y)) STORED, z ANY,
                                       PRIMARY KEY (k)) STRICT;
            CREATE TABLE clock(id INTEGER PRIMARY KEY, ticks INTEGER);
            INSERT INTO clock VALUES (1, 0);
            """;

    private static final List<String> TABLES = List.of("aliased", "textual", "heap", "tree", "\"Strict \"\"é\"\" \"");
    private static final List<String> ADDED = List.of(
            "",
            "DEFAULT 'a''b'",
            "REAL DEFAULT 2",
            "TEXT DEFAULT -1.50",
            "INT DEFAULT '12'",
            "DEFAULT x'ff'",
            "DEFAULT FALSE");
    private static final int KEYS = 300;

    private final Connection db;
    private final Random random;
    private final boolean rollsBack;
    private int names;

    public RandomWork(Connection db, long seed) {
        this(db, seed, true);
    }

    /** @param rollsBack false for a connection without a journal, which cannot */
    public RandomWork(Connection db, long seed, boolean rollsBack) {
        this.rollsBack = rollsBack;
        this.db = db;
        random = new Random(seed);
        names = Math.abs((int) seed % 1000) * 10_000;
    }

    /** Commits one transaction at most. All but VACUUM advance {@code clock.ticks}. */
    public void step() throws SQLException {
        if (random.nextInt(40) == 0) {
            run("VACUUM");
            return;
        }
        run("BEGIN IMMEDIATE; UPDATE clock SET ticks = ticks + 1");
        for (int i = random.nextInt(4); i >= 0; i--) {
            change(pick(TABLES));
        }
        if (random.nextInt(7) == 0) {
            migrate(pick(TABLES.subList(0, 4)));
        }
        run(random.nextInt(12) == 0 && rollsBack ? "ROLLBACK" : "COMMIT");
    }

    private void change(String table) throws SQLException {
        int low = random.nextInt(KEYS);
        String range = " WHERE k + 0 BETWEEN " + low + " AND " + (low + pick(List.of(0, 2, 30)));
        switch (random.nextInt(20)) {
            case 0, 1, 2 -> run("UPDATE " + table + " SET " + pick(List.of("x", "y", "z")) + " = ?" + range, value());
            case 3, 4, 5 -> run("DELETE FROM " + table + range);
            case 6 -> run("UPDATE OR REPLACE " + table + " SET k = ? WHERE k + 0 = " + low, random.nextInt(KEYS));
            case 7 ->
                run("SAVEPOINT s; UPDATE " + table + " SET z = zeroblob(2500);" + (rollsBack ? "ROLLBACK TO s;" : "")
                        + "RELEASE s");
            case 8 -> run("INSERT INTO textual(k, x) VALUES (NULL, ?)", random.nextInt(2));
            case 9 -> run("DELETE FROM " + table + (random.nextInt(3) == 0 ? "" : range));
            case 10, 11 -> { // The same length and the same start, so that only an overflow page changes.
                run("UPDATE " + table
                        + " SET z = unhex(hex(substr(z, 1, length(z) - 1)) || '%02x')".formatted(random.nextInt(256))
                        + " WHERE typeof(z) = 'blob' AND length(z) > 5000 AND k % 3 = " + random.nextInt(3));
            }
            default -> {
                for (int i = pick(List.of(1, 3, 40)); i > 0; i--) {
                    run(
                            "REPLACE INTO " + table + "(k, x, y, z) VALUES (?, ?, ?, ?)",
                            random.nextInt(KEYS),
                            value(),
                            value(),
                            value());
                }
            }
        }
    }

    private void migrate(String table) throws SQLException {
        List<String> added =
                Contents.strings(db, "SELECT name FROM pragma_table_info('" + table + "') WHERE name GLOB 'c*'");
        List<String> copies = Contents.strings(db, "SELECT name FROM sqlite_schema WHERE name GLOB 'copy*'");
        int name = ++names;
        switch (random.nextInt(8)) {
            case 0, 1 -> run("ALTER TABLE " + table + " ADD c" + name + " " + pick(ADDED));
            case 2 -> run(added.isEmpty() ? "ANALYZE" : "ALTER TABLE " + table + " DROP " + pick(added));
            case 3 ->
                run(added.isEmpty() ? "REINDEX" : "ALTER TABLE " + table + " RENAME " + pick(added) + " TO c" + name);
            case 4 -> run("""
                    CREATE TABLE fresh(x, k TEXT COLLATE NOCASE PRIMARY KEY, y NUMERIC, z BLOB);
                    INSERT INTO fresh SELECT x, k, y, z FROM textual WHERE k % 19 <> 0 ORDER BY k DESC;
                    DROP TABLE textual; ALTER TABLE fresh RENAME TO textual""");
            case 5 -> run("CREATE TABLE copy" + name + " AS SELECT k, z FROM " + table + " LIMIT 50");
            case 6 -> run(copies.isEmpty() ? "ANALYZE" : "ALTER TABLE " + pick(copies) + " RENAME TO copy" + name);
            default -> run(copies.isEmpty() ? "ANALYZE" : "DROP TABLE " + pick(copies));
        }
    }

    private Object value() {
        return switch (random.nextInt(10)) {
            case 0 -> null;
            case 1 -> random.nextInt(3);
            case 2, 3 -> random.nextLong() >> random.nextInt(64);
            case 4 -> pick(List.of(-0.0, 7.0, 1e300, Double.NEGATIVE_INFINITY, random.nextGaussian()));
            case 5 -> pick(List.of("", "7", "\uFFFD", "a\0b", "Grüße, 世界 🙂"));
            case 6 -> "t".repeat(random.nextInt(700));
            default -> {
                byte[] blob = new byte[pick(List.of(0, 9, 9, 100, 480, 1100, 6000))];
                if (random.nextInt(4) > 0) { // Zeros make different rows' overflow pages look alike.
                    random.nextBytes(blob);
                }
                yield blob;
            }
        };
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private void run(String script) throws SQLException {
        Local.execute(db, script);
    }

    private void run(String sql, Object first, Object... more) throws SQLException {
        try (PreparedStatement statement = db.prepareStatement(sql)) {
            statement.setObject(1, first);
            for (int i = 0; i < more.length; i++) {
                statement.setObject(i + 2, more[i]);
            }
            statement.executeUpdate();
        }
    }
}
