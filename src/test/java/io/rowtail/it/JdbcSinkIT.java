package io.rowtail.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rowtail.rig.Connector;
import io.rowtail.rig.Postgres;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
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
            INSERT INTO posts VALUES (1, 'a', 0), (2, 'b', 1), (3, 'c', 0);
            CREATE TABLE bookings ("end" TEXT PRIMARY KEY, "default" INTEGER, "Order" TEXT);
            INSERT INTO bookings VALUES ('a', 1, 'x');
            CREATE TABLE stock (id INTEGER PRIMARY KEY, count INTEGER);
            INSERT INTO stock VALUES (1, 1);
            CREATE TABLE sums (id INTEGER PRIMARY KEY, whole DECIMAL(20), rate DECIMAL(4,2));
            INSERT INTO sums VALUES (1, 9007199254740993, 1.25)
            """;

    /** Debian's packages are for its own interpreter, which need not be the first on the PATH. */
    private static final String PYTHON = "/usr/bin/python3";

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
        Map<String, String> settings = sinkSettings();
        settings.put("truncate.enabled", "true");
        sink = rig.worker().connector("postgres").create(settings);
    }

    private static Map<String, String> sinkSettings() throws IOException {
        Map<String, String> settings = Project.documentedSettings("postgres");
        settings.put("connection.url", postgres.url());
        settings.put("connection.username", Postgres.USER);
        settings.put("connection.password", postgres.password());
        return settings;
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

    @Test
    void keepsEveryDigitOfADecimal() throws SQLException {
        follows("SELECT CAST(whole AS TEXT), CAST(rate AS TEXT) FROM sums", "INSERT INTO sums VALUES (2, 7, 123.45)");
    }

    @Test
    void takesKeywordsAsColumnNames() throws SQLException {
        follows(
                "SELECT \"end\", \"default\", \"Order\" FROM bookings",
                "INSERT INTO bookings VALUES ('b', 2, 'y'); UPDATE bookings SET \"default\" = 3",
                "DELETE FROM bookings WHERE \"end\" = 'a'");
    }

    @Test
    void aRequestedSnapshotRemovesRowsThatNoLongerExist() throws SQLException {
        follows("SELECT id, count FROM stock");
        try (Statement statement = replica.createStatement()) {
            statement.execute("INSERT INTO stock VALUES (2, 2)");
        }

        source.change(
                Map.of("skipped.operations", "none", "snapshot.request.id", "1", "snapshot.request.tables", "stock"));

        follows("SELECT id, count FROM stock", "INSERT INTO stock VALUES (3, 3)");
    }

    @Test
    void followsADjangoProjectOnDefaultSettings(@TempDir Path directory) throws Exception {
        assumeTrue(
                Files.isDirectory(Path.of("/usr/lib/python3/dist-packages/django")),
                "Django is not installed (on Debian: apt-get install python3-django)");
        Path file = directory.resolve("site.db");
        Map<String, String> settings = sinkSettings();
        settings.put("topics.regex", "django\\..*");
        try (AppDatabase site = AppDatabase.create(file, "SELECT 1");
                Connector django = Rig.shared().worker().connector("django").create(Rig.settings(file, "django"));
                Connector itsSink =
                        Rig.shared().worker().connector("django-sink").create(settings)) {
            manage(file, "migrate", "shop", "0001");
            awaitEqualAsDeclared(site, "shop_order", django, itsSink);
            manage(file, "migrate", "shop", "0002");
            manage(file, "migrate");
            manage(file, "trade");

            List<List<String>> tables = AppDatabase.rows(
                    site.connection(),
                    "SELECT name FROM pragma_table_list WHERE schema = 'main' AND name NOT LIKE 'sqlite%'");
            int compared = 0;
            for (List<String> table : tables) {
                compared += awaitEqualAsDeclared(site, table.get(0), django, itsSink) ? 1 : 0;
            }
            assertThat(compared).isEqualTo(9);
            assertThat(AppDatabase.rows(replica, """
                            SELECT pg_typeof(placed), pg_typeof(shipped), pg_typeof("end"), pg_typeof("default"), pg_typeof(slot)
                            FROM shop_order LIMIT 1"""))
                    .containsExactly(List.of(
                            "timestamp without time zone",
                            "timestamp without time zone",
                            "date",
                            "boolean",
                            "time without time zone"));
        }
    }

    @Test
    void drizzleKitRebuildsALiveTableWithoutARowEvent(@TempDir Path directory) throws Exception {
        Path project = Path.of("src/test/drizzle");
        String kit = "node_modules/drizzle-kit/bin.cjs";
        assumeTrue(Files.exists(project.resolve(kit)), "Drizzle is not installed (run npm ci in " + project + ")");
        Path file = directory.resolve("club.db");
        Map<String, String> settings = sinkSettings();
        settings.put("topics.regex", "club\\..*");
        String query = "SELECT id, name FROM members";
        try (AppDatabase club = AppDatabase.create(file, """
                        CREATE TABLE members (id integer PRIMARY KEY NOT NULL, name text);
                        WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT 2000)
                        INSERT INTO members SELECT i, 'member ' || i FROM s""");
                Connector itsSource = Rig.shared().worker().connector("club").create(Rig.settings(file, "club"));
                Connector itsSink = Rig.shared().worker().connector("club-sink").create(settings)) {
            awaitRows(query, AppDatabase.rows(club.connection(), query), itsSource, itsSink);
            String lastWrite = "SELECT max(xmin::text::bigint) FROM members WHERE id <= 2000";
            List<List<String>> written = AppDatabase.rows(replica, lastWrite);

            run(new ProcessBuilder("node", kit, "push", "--dialect=sqlite", "--schema=schema.js", "--url=file:" + file)
                    .directory(project.toFile()));
            club.execute("INSERT INTO members VALUES (2001, 'new')");

            assertThat(AppDatabase.rows(club.connection(), "SELECT \"notnull\" FROM pragma_table_info('members')"))
                    .containsOnly(List.of("1"));
            awaitRows(query, AppDatabase.rows(club.connection(), query), itsSource, itsSink);
            assertThat(AppDatabase.rows(replica, lastWrite)).isEqualTo(written);
            assertThat(AppDatabase.rows(
                            replica, "SELECT tablename FROM pg_tables WHERE tablename ~ '^(__new_)?members'"))
                    .containsExactly(List.of("members"));
        }
    }

    private static void manage(Path file, String... arguments) throws IOException, InterruptedException {
        List<String> command =
                new ArrayList<>(List.of(PYTHON, "-B", "src/test/resources/django/manage.py", file.toString()));
        command.addAll(List.of(arguments));
        run(new ProcessBuilder(command));
    }

    private static void run(ProcessBuilder command) throws IOException, InterruptedException {
        Process process = command.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }

    /** Has PostgreSQL print each column as Django stores it. Returns false for an empty table, which the sink never makes. */
    private static boolean awaitEqualAsDeclared(AppDatabase site, String table, Connector... path) throws SQLException {
        List<List<String>> expected = AppDatabase.rows(site.connection(), "SELECT * FROM " + table);
        String columns = AppDatabase.rows(
                        site.connection(), "SELECT name, lower(type) FROM pragma_table_info('%s')".formatted(table))
                .stream()
                .map(column -> asStored(column.get(1)).formatted(column.get(0)))
                .collect(joining(", "));
        if (!expected.isEmpty()) {
            awaitRows("SELECT %s FROM %s".formatted(columns, table), expected, path);
        }
        return !expected.isEmpty();
    }

    private static String asStored(String declaredType) {
        return switch (declaredType) {
            case "bool" -> "\"%s\"::int";
            case "datetime" -> "replace(to_char(\"%s\", 'YYYY-MM-DD HH24:MI:SS.US'), '.000000', '')";
            default -> "\"%s\"::text";
        };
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
        awaitRows(query, AppDatabase.rows(database.connection(), query), source, sink);
    }

    private static void awaitRows(String query, List<List<String>> expected, Connector... path) {
        // Until the sink has created a table or column, PostgreSQL refuses the query.
        await().atMost(Rig.PATIENCE)
                .ignoreExceptionsInstanceOf(SQLException.class)
                .untilAsserted(() -> {
                    List.of(path).forEach(Connector::checkHealthy);
                    assertThat(AppDatabase.rows(replica, query)).containsExactlyInAnyOrderElementsOf(expected);
                });
    }
}
