package io.rowtail.connect.config;

import io.rowtail.RowtailException;
import io.rowtail.support.Names;
import java.util.Optional;

/** The names of a connector's topics, and of their records' schemas. */
public record TopicNames(ConnectorConfig config) {
    /** What precedes the table in the names of a database's topics. */
    public String prefix(String database) {
        return config.getBoolean(Settings.TOPIC_PER_DATABASE)
                ? Names.databasePrefix(config.topicPrefix(), delimiter(), database)
                : config.topicPrefix();
    }

    public String schemaName(String prefix, String table) {
        return config.adjustment(Settings.SCHEMA_ADJUSTMENT).schemaName(prefix, delimiter(), table);
    }

    public String ofTable(String prefix, String table) {
        String topic = Names.topic(prefix, delimiter(), table);
        if (ofTransactions().filter(other -> Names.collide(topic, other)).isPresent()) {
            throw new RowtailException(
                    "Table %s would share the topic %s with BEGIN and END records. Set %s to another name."
                            .formatted(table, topic, Settings.TRANSACTION_TOPIC));
        }
        return topic;
    }

    /** Empty without transaction metadata. */
    public Optional<String> ofTransactions() {
        return config.getBoolean(Settings.TRANSACTION_METADATA)
                ? Optional.of(config.topicPrefix() + delimiter() + config.getString(Settings.TRANSACTION_TOPIC))
                : Optional.empty();
    }

    public String ofHeartbeats() {
        return config.getString(Settings.HEARTBEAT_PREFIX) + delimiter() + config.topicPrefix();
    }

    private String delimiter() {
        return config.getString(Settings.TOPIC_DELIMITER);
    }
}
