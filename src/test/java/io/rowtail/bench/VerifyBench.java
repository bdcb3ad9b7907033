package io.rowtail.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.connect.TaskDriver;
import io.rowtail.contract.ContractFile;
import io.rowtail.rig.Postgres;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Server;
import io.rowtail.testing.Local;
import io.rowtail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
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
            String[] connector = {
                "name=app",
                "topic.prefix=app",
                "database.path=" + file,
                "state.dir=" + scratch.file("state"),
                "include.schema.changes=false"
            };
            // Equal tables need no Kafka. With its first row the connector has its store, and has chosen the types.
            try (TaskDriver driver = new TaskDriver().with(connector).start()) {
                while (driver.poll().isEmpty()) {
                    Thread.onSpinWait();
                }
            }
            Path source = write(scratch.file("source.json"), TaskDriver.parse(connector));
            Map<String, String> settings = Project.documentedSettings("postgres");
            settings.remove("collection.name.format");
            settings.putAll(postgres.sinkSettings());
            Path sink = write(scratch.file("sink.json"), settings);
            for (int run = 0; run < Figures.RUNS; run++) {
                long start = System.nanoTime();
                psql(postgres, "\\copy app_orders TO '/dev/null'");
                figures.add("psql, COPY of %,d rows, s".formatted(ROWS), Figures.secondsSince(start));
                figures.add("rowtail verify, s", verify(source, sink));
            }
            Files.delete(ContractFile.in(scratch.file("state"), "app").file());
            for (int run = 0; run < Figures.RUNS; run++) {
                figures.add("the same with types still to choose, s", verify(source, sink));
            }
        }
        figures.print();
    }

    private static double verify(Path source, Path sink) throws IOException, InterruptedException {
        long start = System.nanoTime();
        try (Launcher verify = new Launcher("128m", "verify", "--config", source, "--sink", sink)) {
            verify.awaitExit();
            double seconds = Figures.secondsSince(start);
            verify.await(1); // Only the verdict "Equal" takes a single line.
            return seconds;
        }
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
