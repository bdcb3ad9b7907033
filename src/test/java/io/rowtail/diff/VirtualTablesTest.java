package io.rowtail.diff;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.format.Image;
import io.rowtail.format.Value;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import io.rowtail.testing.Local;
import io.rowtail.testing.MemoryPages;
import io.rowtail.threephase.Sqlite;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class VirtualTablesTest {
    private Path file;

    @BeforeEach
    void name(@TempDir Path folder) {
        file = folder.resolve("test.db");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "fts3(a, b)",
                "fts3(a, content=b, tokenize porter)",
                "FTS4(\"1, x\" VARCHAR(1, 2), [b] TEXT, languageid=lid, notindexed=b, prefix=\"2,3\")",
                "fts5(a, b)",
                "fts5(prefix = 2, /* c, */ 'it''s' UNINDEXED, \"content\", tokenize = 'porter ascii', columnsize=0)",
                "fts5(é, `b=c`, locale=1)",
            })
    void aFullTextTableIsFollowedAsSelectShowsIt(String module) throws SQLException {
        MemoryPages before = run("CREATE TABLE other(a)");
        Differ differ = follow(before, table -> table.name().matches("docs|papers"));
        Map<String, String> mirror = new TreeMap<>();
        for (String step : List.of(
                "CREATE VIRTUAL TABLE docs USING %s; INSERT INTO docs VALUES ('one', NULL), (2, 'two')",
                "INSERT INTO docs SELECT i, hex(randomblob(i * 20)) FROM " + Local.series(150),
                "UPDATE docs SET rowid = -rowid WHERE rowid < 5; DELETE FROM docs WHERE rowid BETWEEN 9 AND 30",
                "UPDATE docs SET (%2$s) = ('new', 'text') WHERE rowid > 140",
                "INSERT INTO docs(docs) VALUES ('rebuild'); INSERT INTO docs(docs) VALUES ('optimize'); VACUUM",
                "CREATE TABLE plain AS SELECT * FROM docs LIMIT 9; DROP TABLE docs; ALTER TABLE plain RENAME TO docs",
                "ALTER TABLE docs RENAME TO plain; CREATE VIRTUAL TABLE docs USING %s; INSERT INTO docs SELECT * FROM plain LIMIT 5",
                "ALTER TABLE docs RENAME TO papers",
                "DROP TABLE papers")) {
            MemoryPages after = run(step.formatted(module, columns(differ)));
            for (RowChange change : Diffs.next(differ, before, after)) {
                String key = change.table().name() + "|" + change.row().rowid().orElseThrow();
                String old = change.after() == null ? mirror.remove(key) : mirror.put(key, show(change.after()));
                assertThat(old).isEqualTo(change.before() == null ? null : show(change.before()));
            }
            List<String> expected = new ArrayList<>();
            for (String name : Sqlite.query(file, "SELECT name FROM sqlite_schema WHERE name IN ('docs', 'papers')")) {
                expected.addAll(Sqlite.query(file, "SELECT '%1$s', rowid, * FROM %1$s".formatted(name)));
                assertThat(differ.tables().get(0).table().columns())
                        .map(Column::name)
                        .isEqualTo(Sqlite.query(file, "SELECT name FROM pragma_table_info('%s')".formatted(name)));
            }
            assertThat(mirror.entrySet())
                    .as(step)
                    .map(row -> row.getKey() + "|" + row.getValue())
                    .containsExactlyInAnyOrderElementsOf(expected);
            before = after;
        }
    }

    /** Stored positions depend on these numbers. */
    @Test
    void sectionsCountOnlyTablesWithPagesAndAFullTextTableHasItsContentTables() {
        MemoryPages before = run("CREATE VIRTUAL TABLE f USING fts5(a); CREATE TABLE f2(a); CREATE TABLE z(a)");
        String inserts = "INSERT INTO f VALUES (1); INSERT INTO f2 VALUES (1); INSERT INTO z VALUES (1);";
        Differ differ = follow(before, table -> !table.shadow() || table.isFullText());
        List<String> places = new ArrayList<>();
        for (String step : List.of(inserts, inserts + "CREATE VIEW a AS SELECT 1")) {
            MemoryPages after = run(step);
            differ.next(
                            before,
                            after,
                            before.changedIn(after),
                            (change, section, index) ->
                                    places.add(change.table().name() + " " + section))
                    .finish();
            before = after;
        }
        assertThat(places).containsExactly("f2 1", "f 3", "z 7", "f2 1", "f 3", "z 7");
        assertThat(follow(before, table -> true).tables())
                .map(entry -> entry.table().name())
                .containsExactly("f2", "f_config", "f_content", "f_data", "f_docsize", "f_idx", "z");
    }

    @Test
    void shadowTablesAreThoseThatSqliteKnows() throws SQLException {
        Catalog catalog = catalog("""
                CREATE VIRTUAL TABLE a USING fts3(x); CREATE VIRTUAL TABLE b USING fts4(x);
                CREATE VIRTUAL TABLE "C c" USING "FTS5"(x); CREATE VIRTUAL TABLE r USING rtree_i32(id, x0, x1);
                CREATE VIRTUAL TABLE v USING fts5vocab("C c", row);
                CREATE TABLE a_data(x); CREATE TABLE b_content_old(x); CREATE TABLE r_nodes(x); CREATE TABLE v_data(x)""");
        assertThat(names(catalog, table -> table.shadow() && !table.isFullText()))
                .containsExactlyInAnyOrderElementsOf(
                        Sqlite.query(file, "SELECT name FROM pragma_table_list WHERE type = 'shadow'"));
        assertThat(catalog.doubts(table -> true)).isEmpty();
    }

    @Test
    void theStorageOfKnownExtensionsIsShadowAndThatOfOthersInDoubt() {
        List<String> storage = List.of(
                "emb_info",
                "emb_chunks",
                "emb_rowids",
                "emb_auxiliary",
                "emb_vector_chunks00",
                "emb_metadatachunks01",
                "emb_metadatatext01",
                "by_plot_shadow",
                "_litestream_seq",
                "_litestream_lock",
                "libsql_vector_meta_shadow");
        Set<String> ordinary = Set.of("emb_jobs", "emb_vector_chunks", "films", "films_shadow", "odd_a", "odd_b");
        storage.forEach(name -> run("CREATE TABLE %s(a)".formatted(name)));
        ordinary.forEach(name -> run("CREATE TABLE %s(a)".formatted(name)));
        Catalog catalog = catalog("""
                CREATE INDEX by_plot ON films(a); PRAGMA writable_schema = ON;
                UPDATE sqlite_schema SET sql = 'CREATE INDEX by_plot ON films(libsql_vector_idx(a))' WHERE name = 'by_plot';
                INSERT INTO sqlite_schema VALUES
                    ('table', 'emb', 'emb', 0, 'CREATE VIRTUAL TABLE emb USING vec0(v float[384], +note text)'),
                    ('table', 'odd', 'odd', 0, 'CREATE VIRTUAL TABLE odd USING mystery')""");

        assertThat(names(catalog, table -> !table.shadow())).containsExactlyInAnyOrderElementsOf(ordinary);
        assertThat(catalog.doubts(table -> true)).singleElement().asString().contains("mystery", "in odd_a, odd_b.");
        assertThat(catalog.doubts("films"::equals)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            VIEW x AS SELECT * FROM t                                            | x is a view
            VIRTUAL TABLE x USING fts5(a, content = 't')                         | index of t, and keeps no text itself. Name that table
            VIRTUAL TABLE x USING fts4(a, content="")                            | does not keep its text
            VIRTUAL TABLE x USING fts5(a UNINDEXED, content='', contentless_unindexed=1) | does not keep its text
            VIRTUAL TABLE x USING fts4(a, compress=hex, uncompress=unhex)        | only its module, fts4, can read
            VIRTUAL TABLE x USING rtree(id, x0, x1)                              | some of x_node, x_parent, x_rowid
            """)
    void whatCannotBeCapturedSaysWhatItIs(String definition, String advice) {
        Catalog catalog = catalog("CREATE TABLE t(a); CREATE " + definition);
        assertThat(catalog.find("x")).isEmpty();
        assertThat(catalog.refusals()).containsOnlyKeys("x");
        assertThat(catalog.refusals().get("x")).contains(advice);
    }

    @Test
    void aDefinitionThatCannotBeParsedStopsOnlyThoseWhoCaptureIt() {
        MemoryPages before = run("CREATE TABLE odd(a); CREATE TABLE t(a)");
        MemoryPages after = run("""
                INSERT INTO odd VALUES (1); INSERT INTO t VALUES (2); PRAGMA writable_schema = ON;
                UPDATE sqlite_schema SET sql = sql || ' RANDOM ROWID' WHERE name = 'odd'""");
        assertThat(Diffs.next(follow(before, table -> table.name().equals("t")), before, after))
                .map(change -> show(change.row()))
                .containsExactly("2");
        assertThatThrownBy(() -> Diffs.between(before, after))
                .hasMessageContainingAll("Table odd cannot be captured", "Leave the table out");
    }

    private MemoryPages run(String script) {
        return MemoryPages.of(Local.run(file, script));
    }

    private Catalog catalog(String script) {
        return Catalog.empty(Diffs.LAYOUTS).next(Image.of(run(script)));
    }

    private static List<String> names(Catalog catalog, Predicate<Table> which) {
        return catalog.tables().stream()
                .map(Catalog.Entry::table)
                .filter(which)
                .map(Table::name)
                .toList();
    }

    private static Differ follow(MemoryPages version, Predicate<Table> tables) {
        Differ differ = new Differ(version, DiffScope.of(tables), Diffs.SPILL, Diffs.LAYOUTS);
        differ.index().finish();
        return differ;
    }

    private static String columns(Differ differ) {
        return differ.tables().stream()
                .flatMap(entry -> entry.table().columns().stream())
                .map(column -> Sql.quote(column.name()))
                .collect(Collectors.joining(", "));
    }

    private static String show(Row row) {
        return row.values().stream()
                .map(value -> value instanceof Value.Text text
                        ? text.value()
                        : value instanceof Value.Int number ? Long.toString(number.value()) : "null")
                .collect(Collectors.joining("|"));
    }
}
