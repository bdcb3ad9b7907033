package io.rowtail.connect.task;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.capture.inspection.DatabaseGlob;
import io.rowtail.capture.stream.FailurePolicy;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.Offsets;
import io.rowtail.support.Threads;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A task's second thread, which does all that is too slow for {@code poll}: it finds databases, has them opened, and
 * tells them which offsets Connect has stored. It is never interrupted, as that closes the file being read.
 */
final class MaintenanceThread {
    private static final Logger LOG = LoggerFactory.getLogger(MaintenanceThread.class);
    /** Well within the five seconds after which the worker abandons a task that is stopping. */
    private static final long PROBE_MILLIS = 2000;
    /** Opening waits for no lock, but a store with a long journal takes a while to recover. */
    private static final int OPENING_THREADS = 4;

    private final Fleet fleet;
    private final ConnectorConfig config;
    private final OffsetStorageReader offsets;
    private final AtomicBoolean committed = new AtomicBoolean();
    private final ThreadFactory threads;
    private final ScheduledExecutorService thread;
    private final ExecutorService openers;
    private final @Nullable SignalChannel signals;
    private final FailurePolicy asking = new FailurePolicy("the agent");

    MaintenanceThread(Fleet fleet, ConnectorConfig config, OffsetStorageReader offsets, TaskPace pace) {
        this.fleet = fleet;
        this.config = config;
        this.offsets = offsets;
        String task = config.topicPrefix() + "-" + config.taskId();
        threads = Threads.daemons("rowtail-task-" + task);
        thread = Executors.newSingleThreadScheduledExecutor(threads);
        openers = Threads.pool("rowtail-open-" + task, OPENING_THREADS);
        signals = config.signals().readsKafka() ? new SignalChannel(fleet, config) : null;
        if (signals != null) {
            startThread(signals::run);
        }
        repeat(Duration.ZERO, pace.offsets(), this::open);
        repeat(pace.offsets(), pace.offsets(), this::acknowledge);
        repeat(pace.tend(), pace.tend(), () -> fleet.runners().forEach(DatabaseRunner::tend));
        if (config.usesAgent()) {
            repeat(Duration.ZERO, config.isFleet() ? pace.listing() : pace.offsets(), this::askAgent);
        } else {
            config.glob().ifPresent(glob -> repeat(pace.listing(), pace.listing(), () -> scan(glob)));
        }
    }

    /** Connect has stored some offsets, though it does not say which, or is done with records that have none. */
    void offsetsCommitted() {
        committed.set(true);
    }

    /** Does not wait: the thread may be stuck reading offsets, and it opens nothing once the fleet is closed. */
    void stop() {
        thread.shutdown();
        openers.shutdown();
        if (signals != null) {
            signals.stop();
        }
    }

    /**
     * Whether Kafka answers, which tells an ordinary stop from one that an outage has caused. It also passes on
     * the last offsets, so that little is sent again if they are lost.
     */
    boolean reachesKafka() {
        Runnable probe = () -> {
            offsets.offset(Offsets.partition(config.topicPrefix(), null));
            passOnOffsets();
        };
        // Not on this object's own thread, which may be busy with something else.
        return CompletableFuture.runAsync(probe, this::startThread)
                .orTimeout(PROBE_MILLIS, MILLISECONDS)
                .handle((done, failure) -> failure == null)
                .join();
    }

    private void startThread(Runnable work) {
        threads.newThread(work).start();
    }

    private void open() {
        List<DatabaseRunner> due = fleet.runners().stream()
                .filter(runner -> !runner.isOpening() && runner.isDueToOpen())
                .toList();
        if (due.isEmpty()) {
            return;
        }
        Map<Map<String, String>, Map<String, Object>> stored = read(due);
        FreeDescriptors descriptors = new FreeDescriptors(
                fleet.runners().stream().filter(DatabaseRunner::isOpening).count());
        Executor guarded = opening -> openers.execute(guard(opening));
        for (DatabaseRunner runner : due) {
            descriptors
                    .take()
                    .ifPresentOrElse(runner::fail, () -> runner.open(stored.get(runner.database.partition()), guarded));
        }
    }

    private void acknowledge() {
        if (committed.getAndSet(false)) {
            passOnOffsets();
        }
    }

    private void passOnOffsets() {
        List<DatabaseRunner> behind =
                fleet.runners().stream().filter(DatabaseRunner::awaitsOffset).toList();
        if (!behind.isEmpty()) {
            Map<Map<String, String>, Map<String, Object>> stored = read(behind);
            behind.forEach(runner -> runner.acknowledge(stored.get(runner.database.partition())));
        }
    }

    private void askAgent() {
        if (!config.isFleet() && fleet.isListed()) {
            return;
        }
        try {
            fleet.update(config.databases().presentAndRemoved());
            asking.recovered();
            open();
        } catch (RetriableException e) {
            fleet.listingFailed();
            asking.note(e);
        }
    }

    private void scan(DatabaseGlob glob) {
        try {
            fleet.update(config.databases().presentAndRemoved());
        } catch (RowtailException e) {
            if (!Files.isDirectory(glob.root())) {
                throw e;
            }
            LOG.warn("Could not list {}, and will try again", glob.root(), e.getCause());
        }
    }

    private Map<Map<String, String>, Map<String, Object>> read(List<DatabaseRunner> runners) {
        return offsets.offsets(
                runners.stream().map(runner -> runner.database.partition()).toList());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Nothing is left for the future to report.
    private void repeat(Duration delay, Duration period, Runnable chore) {
        thread.scheduleWithFixedDelay(guard(chore), delay.toMillis(), period.toMillis(), MILLISECONDS);
    }

    private Runnable guard(Runnable chore) {
        return () -> {
            try {
                chore.run();
            } catch (KafkaException e) {
                // The reader also throws once the task has been cancelled.
                if (!thread.isShutdown()) {
                    LOG.warn("Could not read the stored offsets, and will try again: {}", e.toString());
                    committed.set(true);
                }
            } catch (RuntimeException | Error e) {
                fleet.fail(e);
            }
        };
    }
}
