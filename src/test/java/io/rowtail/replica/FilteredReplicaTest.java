package io.rowtail.replica;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every hidden value here has the word "secret" in it. */
class FilteredReplicaTest extends ReplicaFixture {
    private static final String NAMES =
            "SELECT name FROM sqlite_schema WHERE sql NOT NULL AND name NOT GLOB '_rowtail*' AND name NOT GLOB 'find_*' ORDER BY 1";

    private static final Map<String, String> HIDING = Map.of(
            "table.exclude.list", "tokens",
            "column.exclude.list", "users.ssn",
            "column.mask.with.3.chars", "users.email");

    private static final String USERS = """
            CREATE TABLE users(id INTEGER PRIMARY KEY, name, email TEXT UNIQUE CHECK (email <> 'secret1'),
                ssn DEFAULT 'secret2', host AS (substr(email, 3)));
            CREATE TABLE tokens(token DEFAULT 'secret3');
            INSERT INTO users VALUES (1, 'ann lee', 'a@secret.example', 'secret-111-22'), (2, 'bob lee', 'b@secret.example', 'secret-333-44');
            INSERT INTO tokens VALUES ('secret-token-1234567');
            """;

    @Test
    void noDefinitionCarriesAHiddenValue() throws IOException {
        settings = HIDING;
        start(USERS + """
                CREATE UNIQUE INDEX by_email ON users(email);
                CREATE INDEX by_name ON users(name) WHERE name <> 'nobody';
                CREATE INDEX a ON users(name) WHERE email <> 'secret4';
                CREATE INDEX b ON users(name) WHERE host <> 'secret5';
                CREATE INDEX c ON tokens(token) WHERE token <> 'secret6';
                CREATE VIEW everyone(i, n, mail, s, x) AS SELECT * FROM users;
                CREATE VIEW lees AS SELECT count(*) FROM users WHERE name LIKE '%lee';
                CREATE VIEW d AS SELECT i FROM everyone WHERE s = 'secret7';
                CREATE VIEW e AS WITH x(i, n, e, s, h) AS (SELECT * FROM users) SELECT i FROM x WHERE e = 'secret8';
                CREATE VIEW f AS SELECT id FROM users WHERE [SSN] = 'secret9';
                CREATE VIEW g AS SELECT * FROM f;
                CREATE VIEW h AS SELECT email FROM users /* but secret10 */ WHERE id;
                CREATE TRIGGER i AFTER DELETE ON users BEGIN INSERT INTO users VALUES (0, '', 'secret11', ''); END;
                CREATE VIRTUAL TABLE j USING fts5(text); INSERT INTO j SELECT email FROM users;
                CREATE VIRTUAL TABLE k USING fts5(ssn, content=users); INSERT INTO k(k) VALUES ('rebuild')""");
        assertThat(read(NAMES)).containsExactly("by_email", "by_name", "everyone", "lees", "users");
        assertThat(read("SELECT * FROM users, lees")).containsExactly("1|ann lee|***|2", "2|bob lee|***|2");
        assertNothingSecret();
        assertSound();
    }

    @Test
    void aRowFilterKeepsRowsOutByEveryRoute() throws IOException {
        settings = Map.of("row.filter.posts", "shown");
        start("""
                CREATE TABLE posts(id INTEGER PRIMARY KEY AUTOINCREMENT, slug UNIQUE, shown);
                INSERT INTO posts VALUES (1, 'secret1', 0), (2, 'a', 1), (900, 'secret2', 0);
                CREATE VIRTUAL TABLE search USING fts5(slug, content=posts); INSERT INTO search(search) VALUES ('rebuild')""");
        write("""
                BEGIN; UPDATE posts SET slug = 'secret3', shown = 0 WHERE id = 2;
                UPDATE posts SET slug = 'a', shown = 1 WHERE id = 1; COMMIT;
                ALTER TABLE posts ADD n DEFAULT 7; CREATE TABLE backup AS SELECT slug FROM posts""");
        assertThat(read(NAMES)).containsExactly("posts", "sqlite_sequence");
        assertThat(read("SELECT * FROM posts")).containsExactly("1|a|1|7");
        assertThat(read("SELECT seq FROM sqlite_sequence")).doesNotContain("900");
        assertNothingSecret();
        assertSound();
    }

    @Test
    void itFollowsAChangeOfItsRowFilters() throws IOException {
        settings = Map.of("row.filter.tags", "n = 1");
        start("""
                CREATE TABLE posts(id INTEGER PRIMARY KEY AUTOINCREMENT, slug UNIQUE, shown);
                INSERT INTO posts VALUES (1, 'secret1', 0), (2, 'a', 1);
                CREATE VIRTUAL TABLE find USING fts5(slug, content=posts); INSERT INTO find(find) VALUES ('rebuild');
                CREATE TABLE tags(name PRIMARY KEY, n UNIQUE) WITHOUT ROWID; INSERT INTO tags VALUES ('secret2', 1), ('b', 2)""");
        assertSame("SELECT slug FROM find('secret1')");
        stop();

        settings = Map.of("row.filter.tags", "name = 'b'", "row.filter.posts", "shown");
        write("UPDATE tags SET n = 3 WHERE n = 1; UPDATE tags SET n = 1 WHERE n = 2");
        assertThat(read("SELECT * FROM posts, tags")).containsExactly("2|a|1|b|1");
        assertSound();
        stop();
        app.execute(copy, "PRAGMA wal_checkpoint(TRUNCATE)");
        assertNothingSecret();

        settings = Map.of("row.filter.tags", "1");
        catchUp();
        assertSame("SELECT * FROM posts, tags", "SELECT slug FROM find('secret1')", "SELECT * FROM sqlite_sequence");
        assertSound();
    }

    /** The new filter meets the migration first, so it cannot know which rows the replica has. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            (id INTEGER PRIMARY KEY, zone NOT NULL, v)             | area | ALTER TABLE t RENAME zone TO area
            (id TEXT PRIMARY KEY, zone, v UNIQUE)                  | area | ALTER TABLE t RENAME zone TO area
            (id, zone, v)                                          | area | ALTER TABLE t RENAME zone TO area
            (id TEXT PRIMARY KEY, zone NOT NULL, v) WITHOUT ROWID  | area | ALTER TABLE t RENAME zone TO area
            (id TEXT PRIMARY KEY, zone, v) WITHOUT ROWID           | area | ALTER TABLE t RENAME zone TO area; ALTER TABLE t RENAME id TO k
            (id INTEGER PRIMARY KEY, zone, v)                      | zone | ALTER TABLE t ADD w DEFAULT 7; UPDATE t SET v = NULL
            (id INTEGER PRIMARY KEY, zone, v)                      | zone | ALTER TABLE t DROP v; UPDATE t SET zone = zone % 3 + 1
            (id TEXT PRIMARY KEY, zone, v)                         | area | CREATE TABLE n(id TEXT PRIMARY KEY, area); INSERT INTO n SELECT id, zone FROM t ORDER BY id DESC; DROP TABLE t; ALTER TABLE n RENAME TO t
            (id TEXT PRIMARY KEY, zone, v)                         | area | CREATE TABLE n(id TEXT PRIMARY KEY, area) WITHOUT ROWID; INSERT INTO n SELECT id, zone FROM t; DROP TABLE t; ALTER TABLE n RENAME TO t
            """)
    void itFollowsAFilterThatChangesWithAMigration(String definition, String column, String migration) {
        settings = Map.of("row.filter.t", "zone IN (1, 2)");
        start("CREATE TABLE t %s; INSERT INTO t VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3), (4, 4, 4)"
                .formatted(definition));
        stop();

        settings = Map.of("row.filter.t", column + " IN (2, 3)");
        write("BEGIN; " + migration + "; COMMIT");

        assertThat(read("SELECT * FROM t ORDER BY 1"))
                .hasSizeGreaterThan(1)
                .isEqualTo(app.query(source, "SELECT * FROM t WHERE %s IN (2, 3) ORDER BY 1".formatted(column)));
        assertSound();
    }

    @Test
    void hiddenDataStaysOutThroughMigrations() throws IOException {
        settings = HIDING;
        start(USERS);
        write("""
                CREATE TABLE new_tokens(token); INSERT INTO new_tokens SELECT * FROM tokens;
                DROP TABLE tokens; ALTER TABLE new_tokens RENAME TO tokens;
                ALTER TABLE users RENAME ssn TO tax_id; CREATE INDEX a ON users(id) WHERE tax_id <> 'secret4';
                ALTER TABLE users ADD contact; UPDATE users SET contact = email;
                UPDATE users SET name = 'cy' WHERE id = 2""");
        assertThat(read(NAMES)).containsExactly("users");
        assertThat(read("SELECT * FROM users")).containsExactly("1|ann lee|***", "2|cy|***");
        assertNothingSecret();
        assertSound();
    }

    @Test
    void aColumnThatIsComputedFromAHiddenOneIsHiddenInTheSameWay() throws IOException {
        settings = HIDING;
        start("""
                CREATE TABLE users(email, ssn, name DECIMAL(1, 2) CHECK (CAST(ssn AS TEXT)), low AS (lower("Email")) STORED,
                    part AS (substr(ssn, 1, 6)), twice GENERATED ALWAYS AS (part || part) STORED, n AS (name || 'ssn') STORED);
                PRAGMA ignore_check_constraints = ON; INSERT INTO users VALUES ('secret@example.com', 'secret-1', 'ann')""");
        assertThat(read("SELECT * FROM users")).containsExactly("***|ann|***|annssn");
        assertNothingSecret();
    }

    @Test
    void aTableOfWhichNoColumnIsSentKeepsItsRows() {
        settings = Map.of("column.exclude.list", "log.line", "copy.allow.list", "log.level");
        start("CREATE TABLE log(line); INSERT INTO log VALUES ('secret1'), ('secret2'), ('secret3')");
        write("DELETE FROM log WHERE rowid = 1; ALTER TABLE log ADD level; UPDATE log SET level = 7 WHERE rowid = 3");
        assertSame("SELECT rowid, level FROM log");
        write("ALTER TABLE log DROP level; INSERT INTO log VALUES ('secret4')");
        assertThat(read("SELECT * FROM log")).containsExactly("2", "3", "4");
        assertSound();
    }

    @Test
    void searchWorksOnWhatIsSent() throws IOException {
        settings = Map.of("column.mask.with.3.chars", "users.email", "table.include.list", "users,find");
        start(USERS.replace("secret2", "") + """
                UPDATE users SET ssn = NULL;
                CREATE VIRTUAL TABLE find USING fts5(body); INSERT INTO find VALUES ('red fox');
                CREATE VIRTUAL TABLE find_5 USING fts5(name, email, content=users, content_rowid=id);
                CREATE VIRTUAL TABLE find_4 USING fts4(name, email, content=users);
                INSERT INTO find_5(find_5) VALUES ('rebuild'); INSERT INTO find_4(find_4) VALUES ('rebuild')""");
        write("ALTER TABLE users ADD age; INSERT INTO find VALUES ('grey fox'); DELETE FROM find WHERE rowid = 1");
        assertSound();
        write("""
                UPDATE users SET name = 'ann ray' WHERE id = 1; INSERT INTO users(id, name) VALUES (3, 'cy lee');
                INSERT INTO find_5(find_5) VALUES ('rebuild'); INSERT INTO find_4(find_4) VALUES ('rebuild')""");
        assertThat(read("SELECT name FROM find_5('lee')")).containsExactly("bob lee", "cy lee");
        assertThat(read("SELECT name FROM find_4 WHERE find_4 MATCH 'lee'")).containsExactly("bob lee", "cy lee");
        assertThat(read("SELECT body FROM find('fox')")).containsExactly("grey fox");
        assertNothingSecret();
    }

    @Test
    void aHashedKeyStillFindsItsRowAndOtherSettingsAreRefused() {
        settings = Map.of("column.mask.hash.v2.SHA-256.with.salt.s", "t.id");
        start("CREATE TABLE t(id INTEGER PRIMARY KEY, v ANY) STRICT; INSERT INTO t VALUES (1, 1), (2, 2)");
        write("UPDATE t SET v = '07' WHERE id = 1; DELETE FROM t WHERE id = 2; ALTER TABLE t ADD w INT");
        assertThat(read("SELECT length(id), quote(v) FROM t")).containsExactly("64|'07'");
        assertSound();
        stop();
        settings = Map.of();
        assertThatThrownBy(this::catchUp).hasMessageContaining("was made with other table lists");
    }

    /** Another process reads the files, as closing them here would drop the replica's locks. */
    private void assertNothingSecret() throws IOException {
        for (Path file : List.of(copy, folder.resolve("replica.db-wal"))) {
            Process cat = new ProcessBuilder("cat", file.toString()).start();
            String bytes = new String(cat.getInputStream().readAllBytes(), ISO_8859_1);
            assertThat(bytes).hasSize((int) Files.size(file));
            assertThat(bytes.indexOf("secret")).isNegative();
        }
    }
}
