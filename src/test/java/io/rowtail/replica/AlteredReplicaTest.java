package io.rowtail.replica;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where SQLite changes a table without touching its rows, so does a replica. */
class AlteredReplicaTest extends ReplicaFixture {
    private static final String ROWS = "WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT %d) ";
    private static final String LARGE = """
            CREATE TABLE t(id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT UNIQUE, n REAL CHECK (t.n > 0), v AS (n + 1),
                s AS (length(text)) STORED, UNIQUE (n, text));
            CREATE UNIQUE INDEX by_text ON t(lower(text)) WHERE n > 0;
            CREATE TABLE child(key TEXT, t REFERENCES t(text), PRIMARY KEY (key)) WITHOUT ROWID;
            CREATE INDEX by_parent ON child(t);
            CREATE VIEW texts AS SELECT text FROM t;
            CREATE TRIGGER noted AFTER DELETE ON t BEGIN DELETE FROM child WHERE t = old.text; END;
            %s INSERT INTO t(text, n) SELECT hex(randomblob(100)), i FROM s;
            INSERT INTO child SELECT text, text FROM t""".formatted(ROWS.formatted(3000));

    /** Far less than any table or index above. */
    private static final long SCHEMA_BYTES = 100_000;

    @Test
    void addingAndRenamingWriteNoRow() throws IOException {
        start(LARGE);
        for (String migration : List.of(
                "ALTER TABLE t ADD plain",
                "ALTER TABLE t ADD price DECIMAL(8, 2) NOT NULL DEFAULT '1.50'",
                "ALTER TABLE child ADD other REFERENCES child ON DELETE SET NULL",
                "ALTER TABLE t RENAME text TO body",
                "ALTER TABLE t RENAME v TO \"the v\"",
                "ALTER TABLE child RENAME key TO k",
                "ALTER TABLE t RENAME TO \"a table\"",
                """
                BEGIN; ALTER TABLE "a table" RENAME TO t; ALTER TABLE t RENAME n TO m; ALTER TABLE t ADD n DEFAULT 7;
                UPDATE t SET n = NULL WHERE id = 2; DELETE FROM t WHERE id = 3000; COMMIT""",
                "BEGIN; ALTER TABLE child RENAME TO old; CREATE TABLE child(t); INSERT INTO child VALUES (1); COMMIT")) {
            assertWritesLittle(migration);
            assertAllSame();
        }
        assertSound();
    }

    @Test
    void addingAColumnWritesNoRowUnderFiltersEither() throws IOException {
        settings = Map.of("table.exclude.list", "secrets");
        start(LARGE);
        assertWritesLittle("BEGIN; ALTER TABLE t ADD extra; UPDATE t SET extra = 1 WHERE id = 5; COMMIT");
        write("ALTER TABLE t ADD more DEFAULT 3");
        assertSame("SELECT * FROM t");
        assertSound();
    }

    /** Each makes a table anew on the old one's first page, with a statement that looks much like the old one. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "t(a, b, UNIQUE (a, b)); CREATE INDEX i ON t(b)",
                "t(b, a, UNIQUE (a)); CREATE INDEX i ON t(b)",
                "t(b, a, UNIQUE (b)); CREATE INDEX i ON t(b)",
                "t(a, b, c UNIQUE, UNIQUE (a)); CREATE INDEX i ON t(b)",
                "t(a COLLATE NOCASE, b, UNIQUE (a)); CREATE INDEX i ON t(b)",
                "t(a, x DEFAULT 1, b, UNIQUE (a)); CREATE INDEX i ON t(b)",
                "t(a, b, c DEFAULT (1 + 1), d AS (a || b) STORED, UNIQUE (a)); CREATE INDEX i ON t(a)",
                "t(a, b, c, UNIQUE (a)); CREATE INDEX i ON t(b DESC)"
            })
    void aRebuildIsNotTakenForAnAlteration(String rebuilt) {
        String rows = "; INSERT INTO t(a, b) VALUES ('B', 3), ('a', 2), ('c', 1)";
        start("CREATE TABLE t(a, b, UNIQUE (a)); CREATE INDEX i ON t(b)" + rows);
        write("BEGIN; DROP TABLE t; CREATE TABLE " + rebuilt + rows + "; COMMIT");
        assertThat(app.query(source, "SELECT rootpage FROM sqlite_schema WHERE name = 't'"))
                .containsExactly("2");
        assertAllSame();
        assertSound();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void randomMigrationsKeepItEqual(int seed) {
        Random random = new Random(seed);
        List<String> tables = new ArrayList<>(List.of("t0", "t1", "t2"));
        start("""
                PRAGMA page_size = 512;
                CREATE TABLE t0(k INTEGER PRIMARY KEY AUTOINCREMENT, u UNIQUE, c TEXT DEFAULT 'x');
                CREATE TABLE t1(k TEXT PRIMARY KEY, u REFERENCES t0(u), c, UNIQUE (u, c));
                CREATE TABLE t2(c REAL, u, k, PRIMARY KEY (k DESC)) WITHOUT ROWID;
                CREATE INDEX i0 ON t0(c, u) WHERE c NOT NULL; CREATE INDEX i1 ON t1(-c); CREATE INDEX i2 ON t2(c)""");
        int fresh = 0;
        for (int round = 0; round < 15; round++) {
            StringBuilder script = new StringBuilder("BEGIN;");
            for (int step = random.nextInt(6); step >= 0; step--) {
                int which = random.nextInt(tables.size());
                String table = tables.get(which);
                String other = tables.get((which + 1) % tables.size());
                String name = "n" + fresh++;
                String alter = "ALTER TABLE " + table;
                script.append(
                        switch (random.nextInt(9)) {
                            case 0 -> {
                                tables.set(which, name);
                                yield alter + " RENAME TO " + name;
                            }
                            case 1 ->
                                "%s RENAME TO x; ALTER TABLE %s RENAME TO %s; ALTER TABLE x RENAME TO %2$s"
                                        .formatted(alter, other, table);
                            case 2 -> "%s RENAME c TO x; %1$s RENAME u TO c; %1$s RENAME x TO u".formatted(alter);
                            case 3 -> "%s RENAME c TO %s; %1$s ADD c DEFAULT %d".formatted(alter, name, round);
                            case 4 -> "%s ADD %s REAL DEFAULT %d".formatted(alter, name, round);
                            case 5 -> "DELETE FROM %s WHERE k %% 5 = %d".formatted(table, random.nextInt(5));
                            case 6 ->
                                "UPDATE OR IGNORE %s SET c = NULL, k = k + 1000 WHERE k %% 7 = 0".formatted(table);
                            default ->
                                ROWS.formatted(40)
                                        + "INSERT OR IGNORE INTO %s(k, u, c) SELECT i + %d, i + %2$d, i FROM s"
                                                .formatted(table, random.nextInt(500));
                        });
                script.append(';');
            }
            write(script + "COMMIT");
            assertAllSame();
        }
        assertSound();
    }

    private void assertWritesLittle(String migration) throws IOException {
        app.execute(copy, "PRAGMA wal_checkpoint(TRUNCATE)");
        write(migration);
        assertThat(Files.size(folder.resolve("replica.db-wal"))).as(migration).isLessThan(SCHEMA_BYTES);
    }

    private void assertAllSame() {
        assertSame(LiveReplicaTest.SCHEMA);
        assertThat(read("PRAGMA integrity_check")).containsExactly("ok");
        for (String table : app.query(source, "SELECT name FROM sqlite_schema WHERE type = 'table'")) {
            String rows = "SELECT * FROM \"%s\"".formatted(table);
            assertThat(read(rows)).as(table).containsExactlyInAnyOrderElementsOf(app.query(source, rows));
        }
    }
}
