package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rowtail.it.VerifiedCopy.Run;
import io.rowtail.rig.AgentServer;
import io.rowtail.rig.MariaDb;
import io.rowtail.rig.Postgres;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Server;
import io.rowtail.support.Sql;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** {@code rowtail verify} against the tables that the real sink has written. The scenarios mostly wait, so they all start at once. */
class VerifyIT {
    /** A column's declaration, its value, and the least damage to it in the sink. */
    private record Sample(String column, String type, String value, String damage) {}

    private static final List<Sample> SAMPLES = List.of(
            new Sample("whole", "INTEGER", "9007199254740993", "9007199254740992"),
            new Sample("ratio", "REAL", "0.1", "0.10000000000000002"),
            new Sample("price", "DECIMAL(10,2)", "1.5", "1.51"),
            new Sample("flag", "BOOLEAN", "1", "false"),
            new Sample("Full name", "TEXT", "'naïve 表 😀'", "'Naïve 表 😀'"),
            new Sample("blank", "TEXT", "''", "NULL"),
            new Sample("padded", "VARCHAR(9)", "'a'", "'a '"),
            new Sample("picture", "BLOB", "x'00ff'", "'a'"),
            new Sample("document", "JSON", "'{\"b\": [1.50], \"a\": null}'", "'{\"b\": [1.50]}'"),
            new Sample(
                    "token",
                    "UUID",
                    "'0e1f2a3b-4c5d-4e6f-8a9b-0c1d2e3f4a5b'",
                    "'0e1f2a3b-4c5d-4e6f-8a9b-0c1d2e3f4a5c'"),
            new Sample("born", "DATE", "'1969-12-31'", "'1970-01-01'"),
            new Sample("opens", "TIME", "'10:20:30.5'", "'10:20:30'"),
            new Sample("seen", "DATETIME", "'2024-03-31 02:30:00.123'", "'2024-03-31 02:30:00.124'"),
            new Sample("exact", "DATETIME", "'2024-03-01 10:20:30.123456789'", "'2024-03-01 10:20:30.123455'"),
            new Sample("zoned", "TIMESTAMPTZ", "'2024-03-01T10:20:30.25+05:30'", "'2024-03-01 10:20:30.25'"),
            new Sample("story", "TEXT", "hex(zeroblob(300))", "concat(story, '0')"),
            new Sample("email", "TEXT", "'secret@example.org'", "'**'"));

    private static final ExecutorService THREADS = Executors.newCachedThreadPool();

    private static Postgres postgres;
    private static MariaDb mariaDb;
    private static Future<?> inPostgres;
    private static Future<?> inMariaDb;
    private static Future<?> throughAgent;
    private static Future<?> inFleet;

    private interface Scenario {
        void run(Path directory) throws Exception;
    }

    @BeforeAll
    static void start() throws IOException {
        assumeTrue(Postgres.isInstalled(), Postgres.MISSING);
        postgres = Rig.shared().startPostgres();
        mariaDb = MariaDb.isInstalled() ? Rig.shared().startMariaDb() : null;
        Rig.shared().worker();
        inPostgres = start(directory -> plantDamage("inpostgres", postgres, directory));
        inMariaDb = mariaDb == null ? null : start(directory -> plantDamage("inmariadb", mariaDb, directory));
        throughAgent = start(VerifyIT::stopSinkAndMigrate);
        inFleet = start(VerifyIT::damageFleet);
    }

    private static Future<?> start(Scenario scenario) {
        return THREADS.submit(() -> {
            scenario.run(Files.createTempDirectory(Rig.shared().scratch(), "verify"));
            return null;
        });
    }

    @AfterAll
    static void stop() throws IOException {
        THREADS.shutdownNow();
        for (Server server : new Server[] {postgres, mariaDb}) {
            if (server != null) {
                server.close();
            }
        }
    }

    @Test
    void findsAndRepairsExactlyWhatWasPlantedInPostgres() throws Exception {
        inPostgres.get();
    }

    @Test
    void findsAndRepairsExactlyWhatWasPlantedInMariaDb() throws Exception {
        assumeTrue(MariaDb.isInstalled(), MariaDb.MISSING);
        inMariaDb.get();
    }

    @Test
    void saysThatAStoppedSinkIsNotMovingAndWhatRowsCannotMendThroughAnAgent() throws Exception {
        throughAgent.get();
    }

    @Test
    void goesTenantByTenantAndSendsATableAgainIfMuchOfItDiffers() throws Exception {
        inFleet.get();
    }

    private static void plantDamage(String name, Server server, Path directory) throws Exception {
        String columns = SAMPLES.stream()
                .map(sample -> Sql.quote(sample.column) + " " + sample.type)
                .collect(Collectors.joining(", "));
        String values = SAMPLES.stream().map(Sample::value).collect(Collectors.joining(", "));
        String schema = """
                CREATE TABLE things (id INTEGER PRIMARY KEY, pin TEXT, %s);
                WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 99) INSERT INTO things SELECT i, 'secret', %s FROM n;
                INSERT INTO things (id) VALUES (100);
                CREATE TABLE members (login TEXT PRIMARY KEY); INSERT INTO members VALUES ('secret');
                CREATE TABLE slots (hall TEXT, at DATETIME, guest TEXT, PRIMARY KEY (hall, at));
                INSERT INTO slots VALUES ('it''s', '2024-03-01 10:00:00.000000', 'x'), ('b', '2024-03-01 11:00:00.000000', 'y');
                CREATE TABLE visits (page TEXT); INSERT INTO visits VALUES ('home'), ('home');
                CREATE TABLE unused (code TEXT PRIMARY KEY, since DATE);
                CREATE TABLE "Order Details.v1" (id INTEGER PRIMARY KEY); INSERT INTO "Order Details.v1" VALUES (1)
                """.formatted(columns, values);
        if (server instanceof MariaDb) {
            // The sink cannot create a key of text there. This one ignores letter case.
            try (Connection connection = mariaDb.connect();
                    Statement statement = connection.createStatement()) {
                statement.execute(
                        "CREATE TABLE slots (hall varchar(9), at datetime, guest text, PRIMARY KEY (hall, at)); CREATE TABLE members (login varchar(64) PRIMARY KEY)");
            }
        }
        try (AppDatabase database = AppDatabase.create(directory.resolve("app.db"), schema);
                VerifiedCopy copy = new VerifiedCopy(
                        Rig.settings(
                                database.path(),
                                name,
                                "column.exclude.list",
                                "things.pin",
                                "column.mask.with.3.chars",
                                "things.email",
                                "column.mask.hash.SHA-256.with.salt.pepper",
                                "members.login",
                                "row.filter.things",
                                "id <> 50",
                                "delta.columns",
                                "things.story"),
                        server,
                        directory);
                AutoCloseable writer = writeUntilClosed(database)) {
            Run equal = copy.verify("--json");
            assertThat(equal.differences()).isEmpty();
            assertThat(equal.status()).as(equal.err()).isZero();
            assertThat(equal.sql()).singleElement().asString().startsWith("CREATE TABLE");
            copy.execute(equal.sql().get(0));
            database.execute("DROP TABLE \"Order Details.v1\"");
            copy.execute("INSERT INTO \"Order Details.v1\" VALUES (2)");

            for (int i = 0; i < SAMPLES.size(); i++) {
                Sample sample = SAMPLES.get(i);
                copy.execute("UPDATE things SET %s = %s WHERE id = %d"
                        .formatted(Sql.quote(sample.column), sample.damage, 10 + i));
            }
            copy.execute("""
                    DELETE FROM things WHERE id = 40; UPDATE things SET id = 50 WHERE id = 41; INSERT INTO members VALUES ('secret');
                    UPDATE slots SET hall = 'B' WHERE hall = 'b'; UPDATE slots SET guest = NULL WHERE guest = 'x';
                    UPDATE visits SET "_rowid_" = 7 WHERE "_rowid_" = 2; INSERT INTO unused VALUES ('a', NULL)""");
            List<String> planted = new ArrayList<>(List.of(
                    "things missing {\"id\":40}",
                    "things missing {\"id\":41}",
                    "things stray {\"id\":50}",
                    "members stray +1",
                    "Order Details.v1 stray +1",
                    "things different +" + (SAMPLES.size() - 10),
                    "slots missing {\"hall\":\"b\",\"at\":\"2024-03-01T11:00:00\"}",
                    "slots stray {\"hall\":\"B\",\"at\":\"2024-03-01T11:00:00\"}",
                    "slots different {\"hall\":\"it's\",\"at\":\"2024-03-01T10:00:00\"}",
                    "visits missing {\"_rowid_\":2}",
                    "visits stray {\"_rowid_\":7}",
                    "unused stray {\"code\":\"a\"}"));
            IntStream.range(10, 20).forEach(id -> planted.add("things different {\"id\":" + id + "}"));
            Run damaged = copy.verify("--json");
            assertThat(damaged.differences()).as(damaged.err()).containsExactlyInAnyOrderElementsOf(planted);
            assertThat(damaged.status()).isEqualTo(1);
            assertThat(damaged.sql()).singleElement().asString().matches("DROP TABLE .Order Details.v1.;");
            copy.execute(damaged.sql().get(0));
            assertThat(damaged.out() + damaged.err()).doesNotContain("secret");

            Run repaired = copy.verify("--repair", "--wait=20");
            assertThat(repaired.out()).as(repaired.err()).startsWith("Equal: ");
            assertThat(repaired.status()).isZero();
            assertThat(copy.count("things WHERE id <= 400 AND price = 1.5 AND email = '***'"))
                    .isEqualTo(98);
            assertThat(copy.count("members")).isOne();
            assertThat(copy.count("slots WHERE guest IS NOT NULL")).isEqualTo(2);
            assertThat(copy.count("unused")).isZero();
        }
    }

    /** One row is always changing, and others come and go. */
    private static AutoCloseable writeUntilClosed(AppDatabase database) {
        AtomicBoolean isOver = new AtomicBoolean();
        FutureTask<Integer> writer = new FutureTask<>(() -> {
            int commits = 0;
            for (; !isOver.get(); commits++) {
                database.execute(
                        "UPDATE things SET whole = %1$d, story = substr(story, 2) || (%1$d %% 7) WHERE id = 1; INSERT INTO things (id) VALUES (1000 + %1$d); DELETE FROM things WHERE id = 998 + %1$d"
                                .formatted(commits));
                Thread.sleep(100);
            }
            return commits;
        });
        new Thread(writer).start();
        return () -> {
            isOver.set(true);
            assertThat(writer.get()).isPositive();
        };
    }

    private static void stopSinkAndMigrate(Path directory) throws Exception {
        String schema = """
                CREATE TABLE stock (id INTEGER PRIMARY KEY, weight REAL, old TEXT, pin TEXT); INSERT INTO stock VALUES (1, 1.5, NULL, 'secret');
                CREATE TABLE former (id INTEGER PRIMARY KEY); INSERT INTO former VALUES (1)""";
        try (AppDatabase database = AppDatabase.create(directory.resolve("app.db"), schema);
                AgentServer agent = Rig.shared().startAgent(database.path());
                VerifiedCopy copy = new VerifiedCopy(
                        agent.serve(Rig.settings(database.path(), "remote", "column.exclude.list", "stock.pin")),
                        postgres,
                        directory)) {
            await().atMost(Rig.PATIENCE).ignoreExceptions().until(() -> copy.count("stock, former") == 1);
            copy.sink.stop();
            // The new column awaits approval, so it is not expected in the sink either.
            database.execute(
                    "ALTER TABLE stock ADD COLUMN copied TEXT; INSERT INTO stock VALUES (2, 2, NULL, 'secret', 'secret'); DROP TABLE former");

            // Neither the missing row nor the one whose delete is on its way is a difference.
            for (String table : List.of("stock", "former")) {
                Run stalled = copy.verify("--wait=4", "--table=" + table);
                assertThat(stalled.err()).contains("The sink is not moving");
                assertThat(stalled.out()).isEmpty();
                assertThat(stalled.status()).isEqualTo(2);
            }

            copy.sink.resume();
            database.execute("ALTER TABLE stock DROP COLUMN old");
            copy.execute("ALTER TABLE stock ALTER COLUMN weight TYPE bigint; CREATE TABLE theirs (id int)");
            Run migrated = copy.verify("--json", "--repair");
            assertThat(migrated.err()).contains("Not repairing table stock");
            assertThat(migrated.differences()).as(migrated.err()).contains("stock different {\"id\":1}");
            assertThat(migrated.sql())
                    .containsExactly(
                            "ALTER TABLE \"stock\" ALTER COLUMN \"weight\" TYPE double precision USING \"weight\"::double precision;",
                            "ALTER TABLE \"stock\" DROP COLUMN \"old\";",
                            "DROP TABLE \"former\";");
            copy.execute(String.join(" ", migrated.sql()));
            assertThat(copy.verify("--repair", "--wait=20").out()).isEqualTo("Equal: 2 rows.\n");
        }
    }

    private static void damageFleet(Path directory) throws Exception {
        String schema =
                "CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT); WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < %d) INSERT INTO notes SELECT i, 'a' FROM n";
        AppDatabase.create(directory.resolve("a.db"), schema.formatted(2)).close();
        String tags = "; CREATE TABLE tags (id INTEGER PRIMARY KEY); INSERT INTO tags VALUES (1)";
        AppDatabase.create(directory.resolve("b.db"), schema.formatted(10_001) + tags)
                .close();
        Map<String, String> settings = Rig.settings(directory, "tenants", "database.glob", directory + "/*.db");
        settings.remove("database.path");
        try (VerifiedCopy copy = new VerifiedCopy(settings, postgres, directory)) {
            await().atMost(Rig.PATIENCE).ignoreExceptions().until(() -> copy.count("notes, tags") == 10_003);
            copy.execute("INSERT INTO tags (\"_db\", id) VALUES ('a.db', 1)");
            copy.execute(
                    "UPDATE notes SET \"_db\" = 'it''s gone.db' WHERE \"_db\" = 'a.db' AND id = 2; UPDATE notes SET body = 'b' WHERE \"_db\" = 'b.db'");

            try (ServerSocket mute = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                String address = "127.0.0.1:" + mute.getLocalPort();
                Run unreachable = copy.verify("--repair", "--bootstrap-server=" + address);
                assertThat(unreachable.err()).contains("Kafka cannot tell", address);
                assertThat(unreachable.status()).isEqualTo(2);
            }

            Run run = copy.verify("--repair", "--json", "--wait=20");

            assertThat(run.differences())
                    .as(run.err())
                    .containsExactly("a.db tags stray +1", "it's gone.db notes stray +1");
            assertThat(run.status()).isEqualTo(1);
            copy.execute(String.join(" ", run.sql()));
            assertThat(copy.count("tags WHERE \"_db\" = 'b.db'"))
                    .isEqualTo(copy.count("tags"))
                    .isOne();
            assertThat(copy.count("notes")).isEqualTo(10_003);
            assertThat(copy.count("notes WHERE body = 'a' AND \"_db\" IN ('a.db', 'b.db')"))
                    .isEqualTo(10_003);
        }
    }
}
