package io.rowtail.bench;

import io.rowtail.testing.Local;
import io.rowtail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Finding 100 changed rows, JVM start included and files cached: {@code diff} on 400 MB beside {@code sqldiff}, and a
 * catch-up on 4 GB beside {@code cat} of the database and the store's copy.
 */
public final class CompareBench {
    private static final int ROWS = Figures.size(2_000_000);

    private CompareBench() {}

    public static void main(String[] args) throws Exception {
        Figures figures = new Figures();
        diff(figures);
        catchUp(figures);
        figures.print();
    }

    private static void diff(Figures figures) throws Exception {
        try (Scratch scratch = new Scratch()) {
            Path before = Local.run(scratch.file("old.db"), Orders.create() + Orders.fill(ROWS));
            Path after = Local.run(Files.copy(before, scratch.file("new.db")), change(ROWS));
            for (int run = 0; run < Figures.RUNS; run++) {
                long start = System.nanoTime();
                try (Launcher diff = new Launcher("256m", "diff", before, after)) {
                    diff.awaitExit();
                    figures.add(
                            "rowtail diff, %d MB, s".formatted(Files.size(before) / 1_000_000),
                            Figures.secondsSince(start));
                    diff.await(100);
                }
                try {
                    figures.add("sqldiff, s", seconds("sqldiff", before, after));
                } catch (IOException absent) {
                    System.err.println("Leaving out sqldiff, which is not installed.");
                }
            }
        }
    }

    private static void catchUp(Figures figures) throws Exception {
        try (Scratch scratch = new Scratch()) {
            Path file = Local.run(
                    scratch.file("app.db"),
                    Orders.create() + "DROP INDEX orders_state;"
                            + Orders.fill(ROWS).repeat(11));
            Path state = scratch.file("state");
            new Launcher("256m", "watch", file, "--state", state).following().close();
            for (int run = 0; run < Figures.RUNS; run++) {
                Local.run(file, change(11 * ROWS));
                double reading = seconds("cat", file, state.resolve("base"));
                long start = System.nanoTime();
                try (Launcher watch = new Launcher("256m", "watch", file, "--state", state)) {
                    double catchingUp = (watch.following().await(100) - start) / 1e9;
                    figures.add("catch-up, %d MB, s".formatted(Files.size(file) / 1_000_000), catchingUp);
                    figures.add("cat of both files, s", reading);
                }
            }
        }
    }

    private static String change(int rows) {
        return "UPDATE orders SET total = total + 1 WHERE id IN (SELECT i * %d FROM %s)"
                .formatted(rows / 100, Local.series(100));
    }

    private static double seconds(Object... command) throws IOException, InterruptedException {
        List<String> words = Stream.of(command).map(Object::toString).toList();
        long start = System.nanoTime();
        if (new ProcessBuilder(words)
                        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                        .start()
                        .waitFor()
                != 0) {
            throw new IllegalStateException(words + " failed.");
        }
        return Figures.secondsSince(start);
    }
}
