package io.rowtail.connect;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.DatabaseMarks;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Offsets;
import java.io.IOException;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the next tasks which offsets were reset on purpose, as they cannot tell those from lost ones. A reset that cannot be
 * passed on is still allowed: it is taken for a loss, which only sends more.
 */
final class OffsetResets {
    private static final Logger LOG = LoggerFactory.getLogger(OffsetResets.class);

    private OffsetResets() {}

    static void passOn(Map<String, String> settings, Map<Map<String, ?>, Map<String, ?>> offsets) {
        // Resetting everything names the partitions that have an offset, which may be none.
        boolean all = offsets.entrySet().stream()
                .allMatch(entry -> Offsets.isHeartbeat(entry.getKey()) && entry.getValue() == null);
        try {
            ConnectorConfig config = new ConnectorConfig(settings);
            for (NamedDatabase database : config.usesAgent()
                    ? config.agent().subscribed()
                    : config.databases().present()) {
                if (all || (offsets.containsKey(database.partition()) && offsets.get(database.partition()) == null)) {
                    request(config, database);
                }
            }
        } catch (RowtailException | ConfigException e) {
            warn("the databases", e);
        }
    }

    private static void request(ConnectorConfig config, NamedDatabase database) {
        try {
            if (config.usesAgent()) {
                config.agent()
                        .client()
                        .requestReset(config.connectorName(), database.file().toString());
                return;
            }
            DatabaseMarks.of(config, database)
                    .orElseThrow(() -> new IOException("This worker cannot read it."))
                    .requestReset();
        } catch (IOException | RowtailException e) {
            warn(database.file(), e);
        }
    }

    private static void warn(Object what, Exception cause) {
        LOG.warn(
                "Could not note the reset of the offsets for {}, so a store will send what it still owes before its snapshot. "
                        + "To prevent that, delete the store. {}",
                what,
                cause.getMessage());
    }
}
