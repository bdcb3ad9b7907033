package io.rowtail.bench;

import io.rowtail.diff.DiffScope;
import io.rowtail.diff.Differ;
import io.rowtail.diff.SortBudget;
import io.rowtail.diff.SpillSpace;
import io.rowtail.diff.TableScan;
import io.rowtail.format.PageList;
import io.rowtail.schema.LayoutCache;
import io.rowtail.testing.Local;
import io.rowtail.testing.MemoryPages;
import io.rowtail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** The decoder alone, on pages in memory, in nanoseconds for each row. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 2)
@Measurement(iterations = 3)
public class DecoderBench {
    private static final int ROWS = 100_000;
    private static final int UPDATED = 100;

    private MemoryPages original;
    private MemoryPages updated;
    private PageList changed;
    private Differ differ;

    public static void main(String[] args) throws RunnerException {
        TimeValue iteration = TimeValue.milliseconds(Figures.size(1000));
        new Runner(new OptionsBuilder()
                        .include(DecoderBench.class.getName())
                        .forks(Figures.RUNS)
                        .warmupTime(iteration)
                        .measurementTime(iteration)
                        .shouldFailOnError(true)
                        .build())
                .run();
    }

    @Setup
    public void write() throws IOException {
        try (Scratch scratch = new Scratch()) {
            Path file = scratch.file("app.db");
            original = MemoryPages.of(Local.run(file, Orders.create() + Orders.fill(ROWS)));
            updated = MemoryPages.of(
                    Local.run(file, "UPDATE orders SET total = -1 WHERE id % " + ROWS / UPDATED + " = 0"));
            changed = original.changedIn(updated);
            differ = new Differ(
                    original,
                    DiffScope.of(table -> true),
                    new SpillSpace(scratch.directory, 0, new SortBudget()),
                    new LayoutCache());
            differ.index().finish();
        }
    }

    @Benchmark
    @OperationsPerInvocation(ROWS)
    public void snapshot(Blackhole rows) {
        new TableScan(differ.image(), differ.tables().get(0), 0, (change, section, index) -> rows.consume(change))
                .finish();
    }

    /** A commit that updates one row on each of many pages, and one that takes that back. */
    @Benchmark
    @OperationsPerInvocation(2 * UPDATED)
    public void scatteredUpdate(Blackhole rows) {
        differ.next(original, updated, changed, (change, section, index) -> rows.consume(change))
                .finish();
        differ.next(updated, original, changed, (change, section, index) -> rows.consume(change))
                .finish();
    }
}
