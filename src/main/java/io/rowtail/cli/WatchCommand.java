package io.rowtail.cli;

import io.rowtail.ReadyQueue;
import io.rowtail.RowtailException;
import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.Databases;
import io.rowtail.schema.Table;
import io.rowtail.store.StoreLostException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.logging.Level;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

@Command(name = "watch", description = "Print each row change that is committed to SQLite databases.")
final class WatchCommand implements Callable<Integer> {
    private static final long WAIT_MILLIS = 100;
    private static final long SHUTDOWN_MILLIS = 2000;

    @Parameters(arity = "1..*", paramLabel = "DB", description = "With several, each line names its database.")
    List<Path> databases = List.of();

    @Mixin
    OutputOptions output = new OutputOptions();

    @Option(names = "--snapshot", description = "Begin with the existing rows, as inserts.")
    boolean snapshot;

    @Option(names = "--state", paramLabel = "DIR", description = "Keep the store here, and resume from it.")
    @Nullable
    Path state;

    @Option(
            names = "--keep-open",
            description = "Hold each database as a connection does, so that no commit is merged.")
    boolean keepOpen;

    @Option(
            names = "--interval",
            paramLabel = "MS",
            converter = Millis.class,
            description = "Once all is printed, wait this long before printing more (default: 0).")
    long intervalMillis;

    @Option(names = "--verbose", description = "Print the engine's log on stderr.")
    boolean verbose;

    private final ReadyQueue<Watcher> ready = new ReadyQueue<>();
    private final List<Watcher> watchers = new ArrayList<>();
    private final ProgressLine progress = new ProgressLine();
    private final CountDownLatch stop = new CountDownLatch(1);
    private final CountDownLatch stopped = new CountDownLatch(1);

    static final class Millis implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            if (!text.matches("[0-9]{1,9}")) {
                throw new TypeConversionException("'" + text + "' is not a number of milliseconds");
            }
            return Long.valueOf(text);
        }
    }

    @Override
    public Integer call() throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(this::shutDown));
        if (verbose) {
            Main.sendLogTo(Level.FINE, progress::say);
        }
        try {
            open();
            print();
            return 0;
        } catch (IOException e) {
            throw ChangeWriter.failure(e);
        } catch (StoreLostException e) {
            throw new RowtailException(
                    e.getMessage()
                            + " Restore it, or delete it to start afresh, which misses the rows deleted meanwhile.",
                    e);
        } finally {
            progress.clear();
            watchers.forEach(Watcher::close);
            stopped.countDown();
        }
    }

    private void open() {
        Predicate<Table> tables = output.tables(
                () -> databases.stream().map(Databases::checkCapturable).toList());
        Map<Path, Path> byRealPath = new LinkedHashMap<>();
        databases.forEach(database -> byRealPath.putIfAbsent(Databases.locate(database), database));
        byRealPath.forEach((real, database) -> {
            CaptureOptions options = new CaptureOptions()
                    .tables(tables)
                    .keepOpen(keepOpen)
                    .snapshot(snapshot ? CaptureOptions.Snapshot.INITIAL : CaptureOptions.Snapshot.NEVER);
            if (state != null) {
                options.store(StateDirectory.storeFor(state, real, databases.size() > 1));
            }
            Watcher watcher = new Watcher(database, databases.size() > 1, progress);
            watchers.add(watcher);
            watcher.open(options, ready);
        });
    }

    private void print() throws IOException, InterruptedException {
        ChangeWriter writer = output.writer();
        while (stop.getCount() > 0) {
            Watcher watcher = ready.poll(TimeUnit.MILLISECONDS.toNanos(WAIT_MILLIS));
            if (watcher != null) {
                watcher.print(writer);
            }
            progress.update(watchers);
            if (watcher != null && intervalMillis > 0 && ready.isEmpty()) {
                stop.await(intervalMillis, TimeUnit.MILLISECONDS);
            }
        }
    }

    /** On Ctrl-C or SIGTERM, gives the batch time to finish, so that the next run repeats nothing. */
    private void shutDown() {
        stop.countDown();
        try {
            stopped.await(SHUTDOWN_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
