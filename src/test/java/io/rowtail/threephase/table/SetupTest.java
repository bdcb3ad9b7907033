package io.rowtail.threephase.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.threephase.Replication;
import io.rowtail.threephase.ThreePhase;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SetupTest extends Replication {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "t(id INTEGER PRIMARY KEY, v)",
                "\"T\" (\"id\" integer NOT NULL PRIMARY KEY AUTOINCREMENT, \"v\" varchar(20) NOT NULL)",
                "t(id INTEGER, v, PRIMARY KEY(id AUTOINCREMENT))",
                "t(id INT CONSTRAINT pk primary /* ( */ key desc on conflict replace NOT NULL, v TEXT) STRICT",
                "[t](`id`, v DEFAULT 'it''s a PRIMARY KEY (', -- PRIMARY KEY )\n CONSTRAINT \"primary\" PRIMARY KEY (id -- )\n) -- end\n)",
                "t(v CHECK (v <> ')'), id TEXT PRIMARY KEY) WITHOUT ROWID",
                "t(id, v, éprimary AS (1), PRIMARY KEY (id DESC) ON CONFLICT IGNORE CHECK (id > 0))",
            })
    void rowsAreKeptAndTheStatementsWork(String definition) {
        application.execute("CREATE TABLE " + definition + "; INSERT INTO t(id, v) VALUES (1, 'a'), (2, 'b')");
        Statements statements = ThreePhase.setup(source, "t");
        assertThat(application.run("SELECT id, v, phase, deleted FROM t ORDER BY id"))
                .containsExactly("1|a|2|0", "2|b|2|0");

        application.run(statements.delete(), 1);
        assertThat(application.run(statements.read(), 1)).isEmpty();
        assertThat(application.run(statements.readAll())).hasSize(1);
        application.run(statements.upsert(), 1, 1);
        assertThat(application.run(statements.read(), 1)).containsExactly("1|1");
        assertThatThrownBy(() -> application.run("INSERT INTO t(v) VALUES ('no key')"))
                .hasMessageContaining("constraint");
        assertThat(ThreePhase.setup(source, "T")).isEqualTo(statements);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UPDATE t SET v = 'lost'", "DELETE FROM t WHERE id = 1", "DELETE FROM t"})
    void theApplicationsOldStatementsFailInsteadOfGoingUnsent(String statement) {
        application.execute("CREATE TABLE t(id INTEGER PRIMARY KEY, v); INSERT INTO t VALUES (1, 'a')");
        application.run(ThreePhase.setup(source, "t").upsert(), 1, "b");
        assertThatThrownBy(() -> application.run(statement)).hasMessageContaining("Write only phase 0");
        assertThat(application.run("SELECT v FROM t ORDER BY phase")).containsExactly("b", "a");
    }

    @Test
    void aPlainDeleteFailsAlsoWhileTheRowIsInAChangeset() {
        application.execute("CREATE TABLE t(id INTEGER PRIMARY KEY, v); INSERT INTO t VALUES (1, 'a')");
        String upsert = ThreePhase.setup(source, "t").upsert();
        application.run(upsert, 1, "b");
        try (SqlSession database = new SqlSession(source, SqlSession.LOCK_WAIT)) {
            new SourceDatabase(database, Pace.POLITE).seal();
        }
        application.run(upsert, 1, "c");
        assertThatThrownBy(() -> application.run("DELETE FROM t WHERE id = 1"))
                .hasMessageContaining("Write only phase 0");
    }

    @Test
    void checksCollationsDefaultsGeneratedColumnsAndIndexesSurvive() {
        application.execute("""
                CREATE TABLE t(a TEXT, b, v TEXT COLLATE NOCASE DEFAULT 'x' CHECK (v <> 'bad'), n AS (length(v)) STORED,
                    PRIMARY KEY (b, a COLLATE NOCASE));
                CREATE INDEX by_v ON T(v) WHERE b > 0;
                INSERT INTO t(a, b) VALUES ('k', 1)""");
        Statements statements = ThreePhase.setup(source, "t");
        assertThat(application.run("SELECT a, n FROM t INDEXED BY by_v WHERE v = 'X' AND b > 0"))
                .containsExactly("k|1");
        assertThatThrownBy(() -> application.run(statements.upsert(), "k", 1, "bad"))
                .hasMessageContaining("CHECK");
        application.run(statements.upsert(), "K", 1, "new");
        assertThat(application.run(statements.read(), 1, "k")).containsExactly("K|1|new|3");
        assertThat(application.run(statements.readAll())).containsExactly("K|1|new|3");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            t(id PRIMARY KEY, v UNIQUE)                                                       | UNIQUE on (v)
            t(id PRIMARY KEY, v); CREATE UNIQUE INDEX i ON t(lower(v))                        | UNIQUE on (an expression)
            t(id PRIMARY KEY, v REFERENCES docs)                                              | foreign key with "docs"
            t(id PRIMARY KEY); CREATE TABLE child(t REFERENCES T)                             | foreign key with "child"
            t(id PRIMARY KEY); CREATE VIEW ids AS SELECT id FROM t                            | the view ids
            t(id PRIMARY KEY); CREATE TRIGGER audit AFTER DELETE ON t BEGIN SELECT 1; END     | the trigger audit
            t(id PRIMARY KEY); CREATE TRIGGER w AFTER DELETE ON docs BEGIN DELETE FROM t; END | the trigger w
            t(id PRIMARY KEY, v, gone AS (v = "deleted"))                                     | "deleted" in double quotes
            t(id PRIMARY KEY, v); CREATE INDEX i ON t(id) WHERE v = "Phase"                   | "Phase" in double quotes
            t(id PRIMARY KEY, v); CREATE VIRTUAL TABLE f USING fts5(v, content = 'T')         | full-text index "f"
            t(id, v)                                                                          | no primary key
            t(id PRIMARY KEY); INSERT INTO t VALUES (NULL)                                    | NULL in its primary key
            t(id PRIMARY KEY, Deleted)                                                        | column named Deleted
            t(id, v UNIQUE, phase, deleted, PRIMARY KEY (id, phase))                          | UNIQUE on (v)
            other(id); CREATE VIRTUAL TABLE t USING fts5(v)                                   | no ordinary table named "t"
            """)
    void aTableThatWouldBreakIsRefusedAndNothingChanges(String script, String problem) throws Exception {
        application.execute("CREATE TABLE " + script);
        byte[] before = Files.readAllBytes(source);
        assertRefused(() -> ThreePhase.setup(source, "t"), problem);
        assertThat(source).hasBinaryContent(before);
    }

    @Test
    void theHighestKeyEverGivenIsKept() {
        application.execute(
                "CREATE TABLE t(id INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO t VALUES (7); DELETE FROM t");
        ThreePhase.setup(source, "t");
        assertThat(application.run("SELECT * FROM sqlite_sequence")).containsExactly("t|7");
    }

    @Test
    void theReadsTakeANullFlagAsChangesetsDo() {
        application.execute("INSERT INTO docs VALUES (1, 'a', 0, NULL)");
        Statements statements = ThreePhase.setup(source, "docs");
        assertThat(application.run(statements.read(), 1)).containsExactly("1|a");
        assertThat(application.run(statements.readAll())).containsExactly("1|a");
    }
}
