package io.rowtail.connect;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rowtail.RowtailException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.apache.kafka.connect.source.TransactionContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows one database, or this task's share of a fleet. */
public final class SqliteSourceTask extends SourceTask {
    private static final Logger LOG = LoggerFactory.getLogger(SqliteSourceTask.class);
    /** The worker can only stop or pause a task between polls. */
    private static final long MAX_WAIT_NANOS = MILLISECONDS.toNanos(100);

    private record Running(ConnectorConfig config, Fleet fleet, Housekeeper housekeeper, Metrics metrics) {}

    private volatile @Nullable Running running;
    private long heartbeatNanos;
    private long nextHeartbeatAtNanos;

    @Override
    public String version() {
        return SqliteSourceConnector.VERSION;
    }

    @Override
    public void start(Map<String, String> properties) {
        ConnectorConfig config = new Validation(properties).orThrow();
        TaskScope scope = TaskScope.of(config, context.transactionContext() != null);
        Fleet fleet = new Fleet(scope);
        try {
            fleet.update(config.glob().map(glob -> glob.scan(config)).orElseGet(() -> List.of(config.onlyDatabase())));
        } catch (RowtailException e) {
            throw new ConnectException(e.getMessage(), e);
        }
        heartbeatNanos = MILLISECONDS.toNanos(config.getInt(Settings.HEARTBEAT_INTERVAL));
        nextHeartbeatAtNanos = System.nanoTime();
        Metrics metrics = new Metrics(fleet, scope);
        running = new Running(config, fleet, new Housekeeper(fleet, config, context.offsetStorageReader()), metrics);
        metrics.register();
    }

    @Override
    public @Nullable List<SourceRecord> poll() throws InterruptedException {
        Running task = requireNonNull(running);
        long untilHeartbeat = heartbeatNanos == 0 ? Long.MAX_VALUE : nextHeartbeatAtNanos - System.nanoTime();
        List<SourceRecord> records = task.fleet.poll(Math.min(MAX_WAIT_NANOS, untilHeartbeat)).records;
        if (untilHeartbeat <= 0) {
            records.add(Metadata.heartbeat(task.config));
            nextHeartbeatAtNanos = System.nanoTime() + heartbeatNanos;
        }
        if (records.isEmpty()) {
            return null;
        }
        TransactionContext transactions = context.transactionContext();
        if (transactions != null) {
            // Tied to the record: a commit for the batch would also happen if the task stopped halfway through it.
            transactions.commitTransaction(records.get(records.size() - 1));
        }
        return records;
    }

    @Override
    public void commit() {
        Running task = running;
        if (task != null) {
            task.housekeeper.offsetsCommitted();
        }
    }

    @Override
    public void stop() {
        Running task = running;
        if (task != null) {
            task.housekeeper.stop();
            Duration limit = Duration.ofMillis(task.config.getInt(Settings.OUTAGE_FOLLOW));
            if (limit.isZero() || task.housekeeper.reachesKafka()) {
                task.fleet.close();
            } else {
                LOG.warn(
                        "Stopping without an answer from Kafka. The databases stay followed until a task takes over, for at most {} s.",
                        limit.toSeconds());
                task.fleet.closeInOutage(limit);
            }
            task.metrics.unregister();
        }
    }
}
