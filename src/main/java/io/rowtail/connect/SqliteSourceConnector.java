package io.rowtail.connect;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.Offsets;
import io.rowtail.connect.config.Settings;
import io.rowtail.connect.config.UnknownSettings;
import io.rowtail.connect.config.Validation;
import io.rowtail.connect.record.Metadata;
import io.rowtail.connect.task.ConnectorLease;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.ConnectorTransactionBoundaries;
import org.apache.kafka.connect.source.ExactlyOnceSupport;
import org.apache.kafka.connect.source.SourceConnector;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Streams the row changes of live SQLite databases as Debezium-style events. */
public final class SqliteSourceConnector extends SourceConnector {
    private static final Logger LOG = LoggerFactory.getLogger(SqliteSourceConnector.class);

    private Map<String, String> properties = Map.of();
    private Optional<ConnectorLease> lease = Optional.empty();

    @Override
    public String version() {
        return Metadata.VERSION;
    }

    @Override
    public ConfigDef config() {
        return Settings.definition();
    }

    @Override
    public Config validate(Map<String, String> proposed) {
        return new Config(new Validation(proposed).againstDatabases().values());
    }

    /** Needs no file: the connector may run on another worker than its tasks. */
    @Override
    public void start(Map<String, String> given) {
        ConnectorConfig config = new Validation(given).orThrow();
        properties = config.given();
        lease = config.usesAgent() ? Optional.empty() : Optional.of(new ConnectorLease(config));
        List<String> ignored = UnknownSettings.in(properties);
        if (!ignored.isEmpty()) {
            LOG.warn("Rowtail does not have these settings, and ignores them: {}", String.join(", ", ignored));
        }
    }

    @Override
    public Class<? extends Task> taskClass() {
        return SqliteSourceTask.class;
    }

    /** Each task finds its own databases, so files come and go without a restart. */
    @Override
    public List<Map<String, String>> taskConfigs(int maxTasks) {
        int count = new ConnectorConfig(properties).isFleet() ? maxTasks : 1;
        return IntStream.range(0, count)
                .mapToObj(id -> {
                    Map<String, String> task = new HashMap<>(properties);
                    task.put(ConnectorConfig.TASK_ID, Integer.toString(id));
                    task.put(ConnectorConfig.TASK_COUNT, Integer.toString(count));
                    return task;
                })
                .toList();
    }

    @Override
    public ExactlyOnceSupport exactlyOnceSupport(Map<String, String> proposed) {
        return ExactlyOnceSupport.SUPPORTED;
    }

    @Override
    public ConnectorTransactionBoundaries canDefineTransactionBoundaries(Map<String, String> proposed) {
        return ConnectorTransactionBoundaries.SUPPORTED;
    }

    /** A reset, which is a null offset, is always allowed. The store follows the offsets at the next start. */
    @Override
    public boolean alterOffsets(Map<String, String> given, Map<Map<String, ?>, Map<String, ?>> offsets) {
        try {
            offsets.forEach((partition, offset) -> {
                if (!Offsets.isHeartbeat(partition) && Offsets.parse(offset) != null) {
                    Offsets.checkPartition(partition, new ConnectorConfig(given));
                }
            });
        } catch (RowtailException e) {
            throw new ConnectException(e.getMessage(), e);
        }
        OffsetResets.passOn(given, offsets);
        return true;
    }

    @Override
    public void stop() {
        lease.ifPresent(ConnectorLease::end);
    }
}
