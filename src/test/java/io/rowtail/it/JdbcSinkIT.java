package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.abort;

import io.rowtail.rig.Connector;
import io.rowtail.rig.Postgres;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Debezium's JDBC sink, set up as in docs/deployment.md, keeps PostgreSQL equal to SQLite. A table for each test. */
class JdbcSinkIT {
    private static final String SCHEMA = """
            CREATE TABLE things (id INTEGER PRIMARY KEY, name TEXT, weight REAL, picture BLOB);
            INSERT INTO things VALUES (1, 'naïve 表', 0.1, x'00ff'), (2, '', -2.5, NULL);
            CREATE TABLE seats (hall TEXT, seat INTEGER, guest TEXT, PRIMARY KEY (hall, seat)) WITHOUT ROWID;
            INSERT INTO seats VALUES ('a', 1, 'x'), ('a', 2, 'y');
            CREATE TABLE plans (id INTEGER PRIMARY KEY, plan TEXT DEFAULT 'free', seats INTEGER DEFAULT 1);
            INSERT INTO plans (id) VALUES (1), (2);
            CREATE TABLE visits (page TEXT, count INTEGER);
            INSERT INTO visits VALUES ('home', 1), ('home', 1), ('help', 1);
            CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT);
            INSERT INTO people VALUES (1, 'a'), (2, 'b');
            CREATE TABLE posts (id INTEGER PRIMARY KEY, title TEXT, draft INTEGER);
            INSERT INTO posts VALUES (1, 'a', 0), (2, 'b', 1), (3, 'c', 0)
            """;

    private static Postgres postgres;
    private static Connection replica;
    private static AppDatabase database;
    private static Connector source;
    private static Connector sink;

    @BeforeAll
    static void connect(@TempDir Path directory) throws IOException, SQLException {
        if (!Postgres.isInstalled()) {
            // Maven prints only how many tests were skipped.
            System.err.println("Skipping: " + Postgres.MISSING);
            abort(Postgres.MISSING);
        }
        Rig rig = Rig.shared();
        postgres = rig.startPostgres();
        replica = postgres.connect();
        database = AppDatabase.create(directory.resolve("app.db"), SCHEMA);
        source = rig.worker().connector("app").create(Rig.settings(database.path(), "app"));

        Map<String, String> settings = Project.documentedSettings("postgres");
        settings.put("connection.url", postgres.url());
        settings.put("connection.username", Postgres.USER);
        settings.put("connection.password", postgres.password());
        sink = rig.worker().connector("postgres").create(settings);
    }

    @AfterAll
    static void disconnect() throws Exception {
        for (AutoCloseable part : new AutoCloseable[] {sink, source, database, replica, postgres}) {
            if (part != null) {
                part.close();
            }
        }
    }

    @Test
    void followsInsertsUpdatesAndDeletes() throws SQLException {
        follows(
                "SELECT id, name, weight, picture FROM things",
                "INSERT INTO things VALUES (9223372036854775807, 'it''s', 1e300, x'')",
                "UPDATE things SET name = 'b', picture = x'01' WHERE id = 2",
                "DELETE FROM things WHERE id = 1",
                "DELETE FROM things; INSERT INTO things (id) VALUES (2)");
    }

    @Test
    void followsKeyChanges() throws SQLException {
        follows(
                "SELECT hall, seat, guest FROM seats",
                "UPDATE seats SET hall = 'b' WHERE seat = 1",
                "BEGIN; UPDATE seats SET seat = 3 WHERE guest = 'y'; UPDATE seats SET hall = 'a', seat = 2 WHERE guest = 'x'; COMMIT");
    }

    @Test
    void keepsNullsInColumnsWithDefaults() throws SQLException {
        follows(
                "SELECT id, plan, seats FROM plans",
                "INSERT INTO plans VALUES (3, NULL, NULL)",
                "UPDATE plans SET plan = NULL WHERE id = 1");
    }

    @Test
    void tellsEqualRowsOfAKeylessTableApart() throws SQLException {
        follows(
                "SELECT _rowid_, page, count FROM visits",
                "INSERT INTO visits VALUES ('home', 1)",
                "UPDATE visits SET count = 2 WHERE rowid = 2",
                "DELETE FROM visits WHERE rowid = 1");
    }

    @Test
    void followsAddedColumns() throws SQLException {
        follows("SELECT id, name FROM people");
        database.execute("ALTER TABLE people ADD COLUMN tier TEXT DEFAULT 'basic'");
        follows("SELECT id, name, tier FROM people");
        database.execute("ALTER TABLE people ADD COLUMN age INTEGER; INSERT INTO people VALUES (3, 'c', NULL, 40)");
        follows("SELECT id, name, tier, age FROM people");
    }

    @Test
    void followsACopyAndRenameMigration() throws SQLException {
        follows("SELECT id, title, draft FROM posts");
        database.execute("""
                BEGIN;
                CREATE TABLE new_posts (id INTEGER PRIMARY KEY, slug TEXT NOT NULL, title TEXT);
                INSERT INTO new_posts SELECT id, 'post-' || id, upper(title) FROM posts WHERE NOT draft;
                DROP TABLE posts;
                ALTER TABLE new_posts RENAME TO posts;
                COMMIT
                """);
        follows("SELECT id, slug, title FROM posts", "INSERT INTO posts VALUES (4, 'post-4', 'd')");
        assertThat(AppDatabase.rows(replica, "SELECT tablename FROM pg_tables WHERE tablename LIKE '%posts'"))
                .containsExactly(List.of("posts"));
    }

    /** The query gives the same rows on both sides now, and after each change. */
    private static void follows(String query, String... changes) throws SQLException {
        awaitEqual(query);
        for (String change : changes) {
            database.execute(change);
            awaitEqual(query);
        }
    }

    private static void awaitEqual(String query) throws SQLException {
        List<List<String>> expected = AppDatabase.rows(database.connection(), query);
        // Until the sink has created a table or column, PostgreSQL refuses the query.
        await().atMost(Rig.PATIENCE)
                .ignoreExceptionsInstanceOf(SQLException.class)
                .untilAsserted(() -> {
                    source.checkHealthy();
                    sink.checkHealthy();
                    assertThat(AppDatabase.rows(replica, query)).containsExactlyInAnyOrderElementsOf(expected);
                });
    }
}
