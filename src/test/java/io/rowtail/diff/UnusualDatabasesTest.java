package io.rowtail.diff;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.RowtailException;
import io.rowtail.format.Image;
import io.rowtail.format.Value;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Table;
import io.rowtail.testing.Contents;
import io.rowtail.testing.Local;
import io.rowtail.testing.MemoryPages;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.sqlite.Collation;
import org.sqlite.Function;

class UnusualDatabasesTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE TABLE t(a INTEGER PRIMARY KEY DESC, b); INSERT INTO t VALUES (5, 1), (NULL, 2), ('x', 3)",
                "CREATE TABLE t(a INTEGER, b, PRIMARY KEY (a DESC)); INSERT INTO t VALUES (-9223372036854775808, 1), (0, 2)",
                "CREATE TABLE t(a INTEGER PRIMARY KEY, b) WITHOUT ROWID; INSERT INTO t VALUES (3, 4)",
                "CREATE TABLE t(a, b, c, PRIMARY KEY (c, a, c COLLATE NOCASE)) WITHOUT ROWID; INSERT INTO t VALUES (1, 2, 'x')",
                "CREATE TABLE t(v AS (a * 2), a REAL, s REAL AS (a + 1) STORED, b PRIMARY KEY) WITHOUT ROWID; INSERT INTO t VALUES (1, 2)",
                "CREATE TABLE t(a FLOATING POINT, b DOUBLE PRECISION, c STRING); INSERT INTO t VALUES (1.0, 1, '1.0')",
                "CREATE TABLE t(a); INSERT INTO t VALUES (CAST(x'61ff62' AS TEXT)), (CAST(x'eda080' AS TEXT)), (char(65533, 0, 65279))",
                "PRAGMA encoding = 'UTF-16le'; CREATE TABLE t(a); INSERT INTO t VALUES (CAST(x'00d84100' AS TEXT)), ('🙂')",
                "CREATE TABLE \"\"(\"\", [a b], `c``d`, 'e''f', \"g\"\"h\", rowid); INSERT INTO \"\" VALUES (1, 2, 3, 4, 5, 6)",
                "CREATE TABLE t(a INTEGER PRIMARY KEY AUTOINCREMENT); CREATE VIEW v AS SELECT 1; INSERT INTO t VALUES (1)",
                "CREATE TABLE sqlitex(a); INSERT INTO sqlitex VALUES (1)",
                "CREATE VIRTUAL TABLE f USING fts5(a); CREATE TABLE f_extra(a); INSERT INTO f VALUES ('x'); INSERT INTO f_extra VALUES (1)",
                "CREATE VIRTUAL TABLE r USING rtree(id, x0, x1); INSERT INTO r VALUES (1, 2, 3); CREATE TABLE t AS SELECT 1 a",
            })
    void readsAsSelectDoes(String script) {
        assertReadsAsSelect(Local.run(folder.resolve("test.db"), script));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "WITHOUT ROWID", "STRICT"})
    void shortRecordsTakeEveryLegalDefault(String options) {
        List<String> defaults = List.of(
                "ANY DEFAULT 1.0",
                "ANY DEFAULT '1'",
                "ANY DEFAULT \"quoted\"",
                "ANY DEFAULT bare",
                "ANY DEFAULT (-(-5))",
                "ANY DEFAULT 0x7fffffffffffffff",
                "ANY DEFAULT -9223372036854775808",
                "ANY DEFAULT 9223372036854775808",
                "ANY DEFAULT (CAST('12abc' AS INTEGER))",
                "ANY DEFAULT -'3'",
                "ANY DEFAULT TRUE",
                "ANY DEFAULT NULL",
                "TEXT DEFAULT 1.50",
                "TEXT DEFAULT 007",
                "TEXT NOT NULL DEFAULT ''",
                "TEXT DEFAULT 'é -- )'",
                "BLOB DEFAULT x''",
                "REAL DEFAULT 3",
                "REAL DEFAULT '4'",
                "REAL DEFAULT 9e999",
                "INT DEFAULT '5'",
                "INTEGER DEFAULT +6.0");
        String script = "PRAGMA encoding = 'UTF-16be'; CREATE TABLE t(k TEXT PRIMARY KEY, u INT UNIQUE) " + options
                + "; INSERT INTO t VALUES ('k', 1);"
                + IntStream.range(0, defaults.size())
                        .mapToObj(i -> "ALTER TABLE t ADD c" + i + " " + defaults.get(i))
                        .collect(Collectors.joining(";"));
        assertReadsAsSelect(Local.run(folder.resolve("test.db"), script));
    }

    @Test
    void theApplicationsOwnCollationsAndFunctionsDoNotMatter() throws SQLException {
        Path file = folder.resolve("test.db");
        try (Connection db = Local.connect(file)) {
            Collation.create(db, "backwards", new Collation() {
                @Override
                protected int xCompare(String a, String b) {
                    return b.compareTo(a);
                }
            });
            Function twice = new Function() {
                @Override
                protected void xFunc() throws SQLException {
                    result(2 * value_int(0));
                }
            };
            Function.create(db, "twice", twice, 1, Function.FLAG_DETERMINISTIC);
            Local.execute(db, """
                    CREATE TABLE t(k TEXT COLLATE backwards PRIMARY KEY, n CHECK (twice(n) > 0), s AS (twice(n)) STORED,
                                   v AS (twice(n)), u COLLATE backwards UNIQUE) WITHOUT ROWID;
                    CREATE TABLE r(k TEXT COLLATE backwards PRIMARY KEY, n DEFAULT (twice(4)));
                    INSERT INTO t(k, n) VALUES ('a', 1), ('b', 2); INSERT INTO r(k) VALUES ('a');
                    ALTER TABLE t ADD d COLLATE backwards DEFAULT 'd'""");
            assertMirrors(file, Contents.select(db));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"reverse(a)", "mode(a)", "square(a, a)"})
    void theApplicationsFunctionsMayBeNamedLikeTheDrivers(String call) {
        Path file = Local.run(folder.resolve("test.db"), """
                CREATE TABLE t(a, b AS (abs(a)) STORED); INSERT INTO t VALUES (-1); ALTER TABLE t ADD c DEFAULT 'é';
                PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, 'abs(a)', '%s')""".formatted(call));
        assertThat(Diffs.snapshot(MemoryPages.of(file)).get(0).row().values())
                .containsExactly(new Value.Int(-1), new Value.Int(1), new Value.Text("é"));
    }

    @Test
    void aRenameThatChangesOnlyAnOverflowPageOfTheSchemaIsSeen() {
        String others = IntStream.range(0, 20)
                .mapToObj(i -> "CREATE TABLE other" + i + "(a);")
                .collect(Collectors.joining());
        Path file = Local.run(
                folder.resolve("test.db"),
                "PRAGMA page_size = 512;" + others + "CREATE TABLE t(a /*" + " ".repeat(2000)
                        + "*/, old); INSERT INTO t VALUES (1, 2)");
        MemoryPages before = MemoryPages.of(file);
        MemoryPages after = MemoryPages.of(Local.run(file, "ALTER TABLE t RENAME old TO new"));
        assertThat(Diffs.between(before, after).get(0).after().get("new")).isEqualTo(new Value.Int(2));
    }

    @ParameterizedTest
    @ValueSource(ints = {512, 4096, 32768, 65536})
    void rowsOnEitherSideOfOverflowingAreFollowed(int pageSize) {
        int inIndexes = (pageSize - 12) * 64 / 255 - 23;
        int inTables = pageSize - 35;
        String rows = """
                WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT 12)
                INSERT INTO %s SELECT i, zeroblob(%d - i + 2) FROM s;""";
        Path file = Local.run(
                folder.resolve("test.db"),
                "PRAGMA page_size = %d; CREATE TABLE t(id INTEGER PRIMARY KEY, v);".formatted(pageSize)
                        + "CREATE TABLE w(id PRIMARY KEY, v) WITHOUT ROWID;"
                        + rows.formatted("t", inTables)
                        + rows.formatted("w", inIndexes));
        // This changes the last byte in place, and so only the overflow page where there is one.
        String update = "UPDATE %s SET v = CAST(substr(v, 2) || 'x' AS BLOB) WHERE id = %d;";
        for (int id = 1; id <= 12; id++) {
            MemoryPages before = MemoryPages.of(file);
            MemoryPages after = MemoryPages.of(Local.run(file, update.formatted("t", id) + update.formatted("w", id)));
            assertThat(Diffs.between(before, after)).hasSize(2);
        }
    }

    @Test
    void aWideRowsHeaderMayOverflow() {
        String columns = IntStream.range(0, 1500).mapToObj(i -> "c" + i).collect(Collectors.joining(","));
        Path file = Local.run(
                folder.resolve("test.db"),
                "PRAGMA page_size = 512; CREATE TABLE t(" + columns + "); INSERT INTO t(c1499) VALUES ('end')");
        assertThat(Diffs.snapshot(MemoryPages.of(file)))
                .singleElement()
                .extracting(change -> change.row().get("c1499"))
                .isEqualTo(new Value.Text("end"));
    }

    @Test
    void aTableMayBeNamedLikeThePragmasThatDescribeIt() {
        Path file = Local.run(folder.resolve("test.db"), """
                CREATE TABLE pragma_table_list(a); INSERT INTO pragma_table_list VALUES (1);
                CREATE TABLE pragma_table_xinfo(a); CREATE TABLE pragma_index_list(a)""");
        assertThat(Diffs.snapshot(MemoryPages.of(file))).hasSize(1);
    }

    @Test
    void shadowTablesAreMarked() {
        Path file =
                Local.run(folder.resolve("test.db"), "CREATE VIRTUAL TABLE f USING fts5(a); CREATE TABLE f_extra(a)");
        assertThat(Catalog.empty(Diffs.LAYOUTS)
                        .next(Image.of(MemoryPages.of(file)))
                        .tables())
                .filteredOn(entry -> !entry.table().shadow())
                .extracting(entry -> entry.table().name())
                .containsExactly("f_extra");
    }

    @Test
    void aLargeChangeOfTextKeysIsMatchedThroughDisk() {
        Path file = Local.run(
                folder.resolve("test.db"),
                "CREATE TABLE t(k TEXT PRIMARY KEY, n); INSERT INTO t SELECT printf('%.40c%d', 'k', i), i FROM "
                        + Local.series(100_000));
        MemoryPages before = MemoryPages.of(file);
        Local.run(file, """
                CREATE TABLE u(k TEXT PRIMARY KEY, n); INSERT INTO u SELECT k, iif(n = 7, 0, n) FROM t WHERE n <> 9 ORDER BY n DESC;
                DROP TABLE t; ALTER TABLE u RENAME TO t""");
        MemoryPages after = MemoryPages.of(file);
        assertThat(Diffs.between(before, after))
                .extracting(change -> change.operation() + " " + change.before().get("n"))
                .containsExactly("DELETE Int[value=9]", "UPDATE Int[value=7]");

        Differ cramped = new Differ(
                before,
                DiffScope.of(table -> true),
                new SpillSpace(folder, Long.MAX_VALUE, new SortBudget()),
                Diffs.LAYOUTS);
        cramped.index().finish();
        assertThatThrownBy(() -> Diffs.next(cramped, before, after))
                .isInstanceOf(RowtailException.class)
                .hasMessageContaining("Free some space");
    }

    @Test
    void splitUpdatesPutTheirDeletesFirst() {
        Path file = Local.run(
                folder.resolve("test.db"), "CREATE TABLE t(a, b); INSERT INTO t VALUES (1, 0), (2, 0), (5, 0)");
        MemoryPages before = MemoryPages.of(file);
        MemoryPages after = MemoryPages.of(Local.run(file, "UPDATE t SET a = iif(a < 3, 3 - a, a), b = 1"));
        DiffScope byA = new DiffScope(
                table -> true,
                new Downstream() {
                    @Override
                    public boolean hasOwnKey(Table table) {
                        return true;
                    }

                    @Override
                    public boolean movesRow(RowChange update) {
                        return !update.before().get("a").equals(update.after().get("a"));
                    }

                    @Override
                    public boolean changesKey(Table was, Table now) {
                        return false;
                    }

                    @Override
                    public boolean revivesColumn(Table was, Table now) {
                        return false;
                    }
                },
                false,
                false,
                (was, now) -> true);
        Differ differ = new Differ(before, byA, Diffs.SPILL, Diffs.LAYOUTS);
        differ.index().finish();
        assertThat(Diffs.next(differ, before, after))
                .extracting(change -> change.operation().name())
                .containsExactly("DELETE", "DELETE", "INSERT", "INSERT", "UPDATE");
    }

    @Test
    void aCommitReadsOnlyThePagesOnItsPath() {
        Path file = Local.run(
                folder.resolve("test.db"),
                "PRAGMA page_size = 512; CREATE TABLE t(a); INSERT INTO t SELECT i FROM " + Local.series(50_000));
        MemoryPages before = MemoryPages.of(file);
        MemoryPages after = MemoryPages.of(
                Local.run(file, "UPDATE t SET a = -a WHERE rowid = 7; ALTER TABLE t ADD b; CREATE TABLE u(a)"));
        Differ differ = Diffs.at(before);
        List<Change> changes = new ArrayList<>();
        int reads = before.reads;
        differ.next(
                        before,
                        after,
                        before.copy().changedIn(after.copy()),
                        (change, section, index) -> changes.add(change))
                .finish();
        assertThat(changes).hasSize(3);
        assertThat(before.reads - reads + after.reads).isLessThan(20);
    }

    private static void assertReadsAsSelect(Path file) {
        assertMirrors(file, Contents.select(file));
    }

    private static void assertMirrors(Path file, Contents expected) {
        Contents mirror = new Contents();
        Diffs.snapshot(MemoryPages.of(file)).forEach(mirror::apply);
        assertThat(mirror.rows()).isNotEmpty().isEqualTo(expected.rows());
    }
}
