package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExtensionTablesTest extends ConnectorFixture {
    private static final String NOTES = "CREATE TABLE notes(id INTEGER PRIMARY KEY); INSERT INTO notes VALUES (1);";

    @Test
    void aFullTextTableKeepsItsNameItsMasksAndItsPlaceThroughARestartAndARebuild() {
        follow(
                "CREATE VIRTUAL TABLE docs USING fts5(title, body); INSERT INTO docs VALUES ('a', 'first secret');"
                        + NOTES,
                "table.include.list=docs,notes",
                "column.mask.with.2.chars=docs.body",
                "tombstones.on.delete=false");
        assertThat(next(2)).startsWith("app.docs {_rowid_=1} r {title='a', body='**', _rowid_=1}");
        execute("BEGIN; INSERT INTO docs VALUES ('b', 'second secret'), ('c', NULL); DELETE FROM notes; COMMIT");
        assertThat(next(1)).containsExactly("app.docs {_rowid_=2} c {title='b', body='**', _rowid_=2}");

        driver.start();

        assertThat(next(2))
                .containsExactly(
                        "app.docs {_rowid_=3} c {title='c', body='**', _rowid_=3}", "app.notes {id=1} d {id=1}");
        execute("""
                BEGIN; CREATE VIRTUAL TABLE fresh USING fts4(title, body);
                INSERT INTO fresh SELECT * FROM docs WHERE rowid < 3;
                DROP TABLE docs; ALTER TABLE fresh RENAME TO docs; COMMIT; INSERT INTO notes VALUES (2)""");
        assertThat(next(2))
                .containsExactly(
                        "app.docs {_rowid_=3} d {title='c', body='**', _rowid_=3}", "app.notes {id=2} c {id=2}");
    }

    @Test
    void knownStorageIsLeftOutAndTheLogNamesTablesInDoubt() {
        follow("""
                CREATE TABLE emb_vector_chunks00(vectors); INSERT INTO emb_vector_chunks00 VALUES (zeroblob(1572864));
                CREATE TABLE geo_tiles(id INTEGER PRIMARY KEY); INSERT INTO geo_tiles VALUES (1);
                PRAGMA writable_schema = ON;
                INSERT INTO sqlite_schema VALUES
                    ('table', 'emb', 'emb', 0, 'CREATE VIRTUAL TABLE emb USING vec0(v float[384])'),
                    ('table', 'geo', 'geo', 0, 'CREATE VIRTUAL TABLE geo USING atlas(a)')""");

        assertThat(next(1)).containsExactly("app.geo_tiles {id=1} r {id=1}");
        assertThat(log()).containsOnlyOnce("may keep its storage in geo_tiles");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDefinitionThatCannotBeParsedStopsTheStreamUntilItIsDroppedOrExcluded(boolean drop) {
        follow(NOTES);
        next(1);
        // This connection goes on with the definition that it has parsed, as a variant of SQLite would.
        execute("""
                BEGIN; CREATE TABLE odd(a PRIMARY KEY) WITHOUT ROWID; INSERT INTO odd VALUES (1);
                INSERT INTO notes VALUES (2); PRAGMA writable_schema = ON;
                UPDATE sqlite_schema SET sql = sql || ', SHUFFLED' WHERE name = 'odd'; COMMIT""");
        assertThatThrownBy(() -> next(1)).hasMessageContaining("Table odd cannot be captured");

        if (drop) {
            execute("DROP TABLE odd");
        } else {
            driver.with("table.exclude.list=odd");
        }
        driver.start();
        execute("CREATE TABLE later(id INTEGER PRIMARY KEY); INSERT INTO later VALUES (3)");

        assertThat(next(2)).containsExactly("app.notes {id=2} c {id=2}", "app.later {id=3} c {id=3}");
    }

    @Test
    void aMigrationDoesNotLookForHiddenDataInATableThatCannotBeRead() {
        follow(NOTES + """
                CREATE TABLE odd(a PRIMARY KEY) WITHOUT ROWID; INSERT INTO odd VALUES (1); PRAGMA writable_schema = ON;
                UPDATE sqlite_schema SET sql = sql || ', SHUFFLED' WHERE name = 'odd'""", "table.exclude.list=odd");
        next(1);

        execute("CREATE TABLE later(id INTEGER PRIMARY KEY, v); INSERT INTO later VALUES (3, 'some long text')");
        execute("DROP TABLE odd; INSERT INTO notes VALUES (2)");

        assertThat(next(2))
                .containsExactly("app.later {id=3} c {id=3, v='some long text'}", "app.notes {id=2} c {id=2}");
    }
}
