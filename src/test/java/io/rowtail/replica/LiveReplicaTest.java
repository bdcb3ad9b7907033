package io.rowtail.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LiveReplicaTest extends ReplicaFixture {
    static final String SCHEMA =
            "SELECT type, name, tbl_name, sql FROM sqlite_schema WHERE name NOT GLOB '_rowtail*' ORDER BY 1, 2";

    @Test
    void triggersAndForeignKeysAreThereButDoNotRunAgain() {
        start("""
                PRAGMA foreign_keys = ON;
                CREATE TABLE parent(id INTEGER PRIMARY KEY, rank INTEGER UNIQUE);
                CREATE TABLE child(parent REFERENCES parent ON DELETE CASCADE);
                CREATE TABLE audit(what);
                CREATE TRIGGER noted AFTER INSERT ON parent BEGIN INSERT INTO audit VALUES (random()); END;
                INSERT INTO parent VALUES (1, 1), (2, 2), (3, 3); INSERT INTO child VALUES (1), (2), (3)""");
        write("BEGIN; UPDATE parent SET rank = -rank; UPDATE parent SET rank = 4 + rank; COMMIT");
        app.execute(copy, "ANALYZE"); // It makes the replica's writer read the schema again.
        write("DELETE FROM parent WHERE id = 2; INSERT INTO parent VALUES (4, 4)");
        assertSound();
        write("INSERT INTO parent VALUES (5, 5); ANALYZE");
        assertSame(SCHEMA, "SELECT * FROM parent", "SELECT rowid, * FROM child", "SELECT rowid, * FROM audit");
    }

    @Test
    void theSchemaFollowsMigrationsThatChangeNoRow() {
        start("CREATE TABLE t(a, b); CREATE TABLE empty(a); CREATE INDEX i ON t(a); CREATE VIEW v AS SELECT a FROM t");
        for (String migration : List.of(
                "ALTER TABLE t RENAME a TO c",
                "BEGIN; DROP VIEW v; CREATE TABLE v(x); DROP INDEX i; CREATE VIEW i AS SELECT 1; COMMIT",
                "BEGIN; ALTER TABLE empty RENAME TO other; ALTER TABLE other RENAME TO EMPTY; COMMIT",
                "CREATE TRIGGER i INSTEAD OF INSERT ON i BEGIN SELECT 1; END",
                "PRAGMA user_version = 7; PRAGMA application_id = -3",
                "DROP VIEW i; PRAGMA user_version = 0")) {
            write(migration);
            assertSame(SCHEMA, "PRAGMA user_version", "PRAGMA application_id");
        }
    }

    @Test
    void rowsThatAMigrationLeavesAloneSurviveItsNewConstraints() {
        start("""
                CREATE TABLE t(k TEXT PRIMARY KEY, u, n); CREATE TABLE w(k PRIMARY KEY, v) WITHOUT ROWID;
                INSERT INTO t VALUES ('a', 1, NULL), ('b', 1, 2), ('c', 3, 'x'); INSERT INTO w VALUES (2, 1), (1, 2)""");
        write("""
                BEGIN; CREATE TABLE fresh(k TEXT PRIMARY KEY, u INT UNIQUE, n INT NOT NULL) STRICT;
                INSERT INTO fresh VALUES ('a', 9, 0), ('b', 1, 2), ('c', 3, 0);
                DROP TABLE t; ALTER TABLE fresh RENAME TO t;
                CREATE TABLE fresh(k PRIMARY KEY, v); INSERT INTO fresh SELECT * FROM w;
                DROP TABLE w; ALTER TABLE fresh RENAME TO w; COMMIT""");
        write("REPLACE INTO t VALUES ('b', 1, 2)"); // Only its rowid changes.
        assertSame(SCHEMA, "SELECT rowid, * FROM t", "SELECT rowid, * FROM w");
        assertSound();
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16be"})
    void valuesKeepTheirBytesAndStorageClasses(String encoding) {
        start("PRAGMA encoding = '" + encoding + "'; CREATE TABLE t(rowid, oid REAL, c AS (typeof(rowid)) STORED)");
        write("""
                INSERT INTO t(_rowid_, rowid, oid) VALUES (-5, CAST(x'd800ff61' AS TEXT), -0.0), (9, '', 7), (10, x'', 9e999),
                    (11, char(65279, 0, 65535), '1e'), (12, -0.0, NULL), (13, 1.0, -9223372036854775808)""");
        assertSame("PRAGMA encoding", "SELECT _rowid_, c, hex(rowid), typeof(oid), quote(oid) FROM t");
        assertSound();
    }

    @Test
    void aKeyWithACollationOfItsOwnFindsJustItsRow() {
        start("""
                CREATE TABLE a(k TEXT COLLATE NOCASE, v, PRIMARY KEY (k COLLATE BINARY)) WITHOUT ROWID;
                CREATE TABLE b(n, k COLLATE RTRIM, v, PRIMARY KEY (k COLLATE NOCASE DESC, n)) WITHOUT ROWID;
                INSERT INTO a VALUES ('x', 1), ('X', 2), ('y', 3), ('Y', 4); INSERT INTO b VALUES (0, 'x', 1), (0, 'x ', 2)""");
        write("DELETE FROM a WHERE v = 1; DELETE FROM b WHERE v = 1");
        write("BEGIN; ALTER TABLE a ADD w; UPDATE a SET w = 1 WHERE v = 3; COMMIT");
        assertSame("SELECT * FROM a", "SELECT * FROM b");
    }

    @Test
    void storedGeneratedColumnsHaveTheSourcesValues() {
        // The edit stands for an application whose function gives other results than Rowtail's.
        String otherFunction =
                "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, 'upper', 'lower'); PRAGMA writable_schema = RESET";
        Local.run(source, """
                CREATE TABLE t(a, "b" TEXT CONSTRAINT c GENERATED ALWAYS AS (upper((a))) /* ) */ STORED NOT NULL,
                    v AS (b || ') stored'), stored DECIMAL(1, 2)AS(length(a))stored, z, UNIQUE (b));
                CREATE TABLE w(b AS (upper(k)) STORED, k PRIMARY KEY) WITHOUT ROWID; CREATE UNIQUE INDEX i ON w(b);
                INSERT INTO t VALUES ('Ab', 1); INSERT INTO w VALUES ('Ab');""" + otherFunction);
        String[] queries = {SCHEMA, "SELECT * FROM t", "SELECT * FROM w"};
        catchUp();
        assertThat(read("SELECT t.b, w.b FROM t, w")).containsExactly("AB|AB");
        write("INSERT INTO t VALUES ('Cd', 2); ALTER TABLE w ADD x");
        assertSame(queries);
        app.execute(copy, "ANALYZE");
        write("INSERT INTO w VALUES ('Cd', 1); ANALYZE");
        assertSound();
        write("UPDATE t SET a = 'Efg' WHERE z = 2; ALTER TABLE t DROP stored");
        assertSame(queries);
    }

    @Test
    void rowsThatBreakTheSourcesOwnConstraintsAreRefusedWithTheRemedy() {
        Local.run(source, """
                CREATE TABLE t(a); INSERT INTO t VALUES (NULL);
                PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = 'CREATE TABLE t(a NOT NULL)'""");
        assertThatThrownBy(this::catchUp).hasMessageContainingAll("t.a", "integrity_check");
    }

    @Test
    void fullTextAndSpatialSearchesWork() {
        start("""
                CREATE TABLE notes(k TEXT PRIMARY KEY, body);
                CREATE VIRTUAL TABLE outside USING fts5(body, content=notes);
                CREATE VIRTUAL TABLE own USING fts4(body);
                CREATE VIRTUAL TABLE bare USING fts5(body, content='');
                CREATE TRIGGER fed AFTER INSERT ON notes BEGIN
                    INSERT INTO outside(rowid, body) VALUES (new.rowid, new.body);
                    INSERT INTO own VALUES (new.body); INSERT INTO bare VALUES (new.body); END;
                INSERT INTO notes VALUES ('a', 'red fox')""");
        String[] searches = {
            "SELECT body FROM outside('fox')",
            "SELECT * FROM own WHERE own MATCH 'fox'",
            "SELECT rowid FROM bare('fox')"
        };
        assertSame(searches);
        write("""
                INSERT INTO notes VALUES ('b', 'grey fox'); INSERT INTO outside(outside) VALUES ('optimize');
                CREATE VIRTUAL TABLE places USING rtree(id, a, b); INSERT INTO places VALUES (1, 2, 3)""");
        assertSame(searches);
        assertSame(SCHEMA, "SELECT * FROM places WHERE a < 5");
        write("DROP TRIGGER fed; DROP TABLE bare; ALTER TABLE own RENAME TO bare");
        assertSame(SCHEMA, "SELECT * FROM bare WHERE bare MATCH 'grey'");
        assertSound();
    }

    @Test
    void whatNeedsTheApplicationsOwnCodeIsLeftOutAndNamed() {
        Local.run(source, """
                CREATE TABLE people(name TEXT COLLATE NOCASE UNIQUE, nick COLLATE RTRIM); CREATE INDEX slugs ON people(lower(name));
                CREATE TABLE sums(a CHECK (lower(a)), b AS (lower(a)) STORED); CREATE VIRTUAL TABLE ext USING fts4(a);
                INSERT INTO people VALUES ('a', 'b'); INSERT INTO sums VALUES ('7X');
                PRAGMA writable_schema = ON;
                UPDATE sqlite_schema SET sql = replace(replace(replace(sql, 'NOCASE', 'LOCALIZED'), 'lower', 'slug'), 'fts4', 'own')""");
        catchUp();
        assertThat(notices)
                .anyMatch(notice -> notice.startsWith("Table people has BINARY"))
                .anyMatch(notice -> notice.matches("Table sums has only its stored columns.*slug.*"))
                .anyMatch(notice -> notice.matches("The index slugs is left out.*slug.*"));
        assertThat(read("SELECT * FROM people, sums WHERE nick = 'b '")).containsExactly("a|b|7X|7x");
        assertThat(read("SELECT sql FROM sqlite_schema WHERE name = 'ext'"))
                .containsExactly("CREATE VIRTUAL TABLE ext USING own(a)");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE t SET b = 1.0 WHERE a = 1",
                "UPDATE t SET b = 3 - b",
                "INSERT INTO e VALUES (NULL)",
                "DROP TABLE e",
                "UPDATE _rowtail_replica SET row_sum = 0"
            })
    void aWriteByAnyoneElseIsNoticedAtOnceAndAfterARestart(String write) {
        start("CREATE TABLE t(a INTEGER PRIMARY KEY, b); CREATE TABLE e(a); INSERT INTO t VALUES (1, 1), (2, 2)");
        app.execute(copy, "PRAGMA wal_checkpoint(TRUNCATE); VACUUM");
        idle();
        app.execute(copy, write);
        assertThatThrownBy(this::idle).hasMessageStartingWith("Something else has written to the replica");
        stop();
        assertThatThrownBy(this::catchUp).hasMessageStartingWith("Something else has written to the replica");
    }

    @Test
    void aReplicaThatIsDeletedIsNotWrittenOnInSilence() throws IOException {
        start("CREATE TABLE t(a)");
        Files.delete(copy);
        assertThatThrownBy(this::idle).hasMessageContaining("has been moved, deleted or replaced");
    }

    @Test
    void aFileThatIsNotAReplicaIsLeftAlone() throws IOException {
        Local.run(source, "CREATE TABLE t(a)");
        Path other = Local.run(folder.resolve("other.db"), "CREATE TABLE t(a)");
        byte[] bytes = Files.readAllBytes(other);
        for (Path file : List.of(other, Files.writeString(folder.resolve("text"), "mine"))) {
            assertThatThrownBy(() -> ReplicaPath.check(file, source)).hasMessageContaining("is left alone");
        }
        assertThat(other).hasBinaryContent(bytes);
        for (Path file : List.of(
                source,
                folder.resolve("app.db-wal"),
                Files.createSymbolicLink(folder.resolve("soft"), source),
                Files.createLink(folder.resolve("hard"), source))) {
            assertThatThrownBy(() -> ReplicaPath.check(file, source)).hasMessageContaining("is the source");
        }
        Files.createFile(folder.resolve("replica.db-wal"));
        assertThatThrownBy(() -> ReplicaPath.check(copy, source)).hasMessageContaining("but not replica.db-wal");
    }

    @Test
    void anEmptyDatabaseHasAReplicaThatIsAsPrivateAsItself() throws IOException {
        Files.createFile(source, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-r-----")));
        Local.run(source, "PRAGMA journal_mode = WAL");
        catchUp();
        write("CREATE TABLE t AS SELECT 1");
        assertSame("SELECT * FROM t");
        assertThat(Files.getPosixFilePermissions(copy)).isEqualTo(Files.getPosixFilePermissions(source));
    }
}
