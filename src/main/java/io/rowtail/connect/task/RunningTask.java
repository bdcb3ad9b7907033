package io.rowtail.connect.task;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rowtail.RowtailException;
import io.rowtail.capture.engine.Engine;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.Settings;
import io.rowtail.connect.metrics.Metrics;
import io.rowtail.connect.record.Metadata;
import io.rowtail.support.EngineLog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task between its start and its stop. Only {@link #offsetsCommitted} is for another thread than the task's. */
public final class RunningTask {
    private static final Logger LOG = LoggerFactory.getLogger(RunningTask.class);

    /** Far less than it takes to send what is waiting. */
    private static final long FULL_WAIT_MILLIS = 10;

    static {
        EngineLog.sendTo(Level.FINE, RunningTask::log);
    }

    private final ConnectorConfig config;
    private final Fleet fleet;
    private final MaintenanceThread maintenance;
    private final SentBatches sent;
    private final Metrics metrics;
    /** A Kafka transaction that ends on a timer confirms nothing before then, so waiting would not help. */
    private final boolean waitsForBrokers;

    private final long maxWaitNanos;
    private final long heartbeatNanos;
    private long nextHeartbeatAtNanos = System.nanoTime();

    /** @param wholeTransactions whether no poll may end inside a database's transaction */
    public RunningTask(ConnectorConfig config, OffsetStorageReader offsets, boolean wholeTransactions, TaskPace pace) {
        maxWaitNanos = pace.poll().toNanos();
        this.config = config;
        TaskScope scope = TaskScope.of(config, wholeTransactions, System::nanoTime);
        fleet = new Fleet(
                scope,
                database -> config.usesAgent()
                        ? new AgentSource(database, config, config.agent())
                        : new LocalSource(database, scope, Engine.SHARED, KeptRecordings.WORKER));
        try {
            // An agent may be away, so it is asked in the background.
            if (!config.usesAgent()) {
                fleet.update(config.databases().present());
            }
        } catch (RowtailException e) {
            throw new ConnectException(e.getMessage(), e);
        }
        waitsForBrokers = !"interval"
                .equalsIgnoreCase(config.originalsStrings()
                        .getOrDefault(SourceTask.TRANSACTION_BOUNDARY_CONFIG, "")
                        .strip());
        heartbeatNanos = MILLISECONDS.toNanos(config.getInt(Settings.HEARTBEAT_INTERVAL));
        maintenance = new MaintenanceThread(fleet, config, offsets, pace);
        sent = new SentBatches(fleet.runners(), wholeTransactions);
        metrics = new Metrics(
                () -> fleet.runners().stream().map(DatabaseRunner::describe),
                fleet::isListed,
                scope.counters(),
                sent::lag,
                config);
        metrics.register();
    }

    public List<SourceRecord> poll() throws InterruptedException {
        if (sent.review()) {
            maintenance.offsetsCommitted();
        }
        if (waitsForBrokers && sent.isFull()) {
            MILLISECONDS.sleep(FULL_WAIT_MILLIS);
            return List.of();
        }
        long untilHeartbeat = heartbeatNanos == 0 ? Long.MAX_VALUE : nextHeartbeatAtNanos - System.nanoTime();
        Batch batch = fleet.poll(Math.min(maxWaitNanos, untilHeartbeat), config.maxBatchSize(sent.isExactlyOnce()));
        sent.add(batch);
        List<SourceRecord> records = new ArrayList<>(batch.records);
        if (untilHeartbeat <= 0) {
            records.add(Metadata.heartbeat(config));
            nextHeartbeatAtNanos = System.nanoTime() + heartbeatNanos;
        }
        return records;
    }

    public void offsetsCommitted() {
        sent.offsetsCommitted();
        maintenance.offsetsCommitted();
    }

    public void stop() {
        maintenance.stop();
        Duration limit = Duration.ofMillis(config.getInt(Settings.OUTAGE_FOLLOW));
        boolean inOutage = !limit.isZero() && !maintenance.reachesKafka() && !config.usesAgent();
        if (inOutage) {
            LOG.warn(
                    "Stopping without an answer from Kafka. The databases stay followed until a task takes over, for at most {} s.",
                    limit.toSeconds());
        }
        fleet.stop(inOutage, metrics::unregister);
    }

    /** Passes the engine's messages to the worker's log. Older workers have SLF4J 1, which cannot take a level. */
    private static void log(LogRecord record, String text) {
        Logger logger = LoggerFactory.getLogger(record.getLoggerName());
        int level = record.getLevel().intValue();
        BiConsumer<String, @Nullable Throwable> atLevel = level >= Level.SEVERE.intValue()
                ? logger::error
                : level >= Level.WARNING.intValue()
                        ? logger::warn
                        : level >= Level.INFO.intValue() ? logger::info : logger::debug;
        atLevel.accept(text, record.getThrown());
    }
}
