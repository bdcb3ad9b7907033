package io.rowtail.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.rig.Postgres;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Server;
import io.rowtail.testing.Local;
import io.rowtail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** {@code verify} of ten million equal rows in a heap of 128 MiB, JVM start included, beside {@code psql}'s COPY of them. */
public final class VerifyBench {
    private static final int ROWS = Figures.size(10_000_000);

    private VerifyBench() {}

    public static void main(String[] args) throws Exception {
        if (!Postgres.isInstalled()) {
            System.out.printf("Leaving out %,d rows: %s.%n", ROWS, Postgres.MISSING);
            return;
        }
        Figures figures = new Figures();
        try (Scratch scratch = new Scratch();
                Rig rig = new Rig()) {
            Postgres postgres = rig.startPostgres();
            String row = "SELECT i, 'customer ' || (i % 40000), i % 7, i / 4.0 FROM ";
            Path file = Local.run(
                    scratch.file("app.db"),
                    "CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, items INTEGER, total REAL); INSERT INTO orders "
                            + row + Local.series(ROWS) + "; PRAGMA journal_mode = WAL");
            psql(postgres, "CREATE UNLOGGED TABLE app_orders(id bigint, customer text, items bigint, total float8)");
            psql(postgres, "INSERT INTO app_orders " + row + "generate_series(1, " + ROWS + ") i");
            psql(postgres, "VACUUM app_orders");
            // Equal tables need no Kafka, so any store will do for the connector's.
            new Launcher("256m", "watch", file, "--state", scratch.file("state/app"))
                    .following()
                    .close();
            Path source = write(
                    scratch.file("source.json"),
                    Map.of(
                            "topic.prefix",
                            "app",
                            "database.path",
                            file.toString(),
                            "state.dir",
                            scratch.file("state").toString()));
            Map<String, String> settings = Project.documentedSettings("postgres");
            settings.remove("collection.name.format");
            settings.putAll(Map.of(
                    "connection.url",
                    postgres.url(),
                    "connection.username",
                    Postgres.USER,
                    "connection.password",
                    postgres.password()));
            Path sink = write(scratch.file("sink.json"), settings);
            for (int run = 0; run < Figures.RUNS; run++) {
                long start = System.nanoTime();
                psql(postgres, "\\copy app_orders TO '/dev/null'");
                figures.add("psql, COPY of %,d rows, s".formatted(ROWS), Figures.secondsSince(start));
                start = System.nanoTime();
                try (Launcher verify = new Launcher("128m", "verify", "--config", source, "--sink", sink)) {
                    verify.awaitExit();
                    figures.add("rowtail verify, s", Figures.secondsSince(start));
                    verify.await(1); // Only the verdict "Equal" takes a single line.
                }
            }
        }
        figures.print();
    }

    private static Path write(Path file, Map<String, String> settings) throws IOException {
        new ObjectMapper().writeValue(file.toFile(), settings);
        return file;
    }

    private static void psql(Postgres postgres, String command) throws IOException {
        String server = "host=%s port=%d user=%s password=%s"
                .formatted(Server.HOST, postgres.port(), Postgres.USER, postgres.password());
        Server.run(Project.ROOT, List.of("psql", "-X", server, "-c", command));
    }
}
