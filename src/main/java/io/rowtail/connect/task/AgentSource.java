package io.rowtail.connect.task;

import io.rowtail.capture.Status;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.connect.config.AgentSettings;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.SnapshotMode;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A database that an agent records, whether or not there is a task. */
final class AgentSource implements StreamSource {
    private final NamedDatabase database;
    private final ConnectorConfig config;
    private final AgentSettings agent;
    private volatile @Nullable ChangeStream latest;

    AgentSource(NamedDatabase database, ConnectorConfig config, AgentSettings agent) {
        this.database = database;
        this.config = config;
        this.agent = agent;
    }

    @Override
    public ChangeStream open(StreamOptions options) {
        ChangeStream stream =
                agent.client().open(config.connectorName(), database.file().toString(), options);
        latest = stream;
        return stream;
    }

    @Override
    public Optional<Status> recording() {
        return Optional.ofNullable(latest).map(ChangeStream::status);
    }

    @Override
    public void handOver(boolean inOutage, Runnable released) {
        released.run();
    }

    @Override
    public void forget() {
        agent.client().drop(config.connectorName(), database.file().toString());
    }

    /** After a lone snapshot nobody reads on, and the journal would only grow. */
    @Override
    public void close() {
        latest = null;
        if (config.snapshotMode() == SnapshotMode.INITIAL_ONLY) {
            agent.client().pause(config.connectorName(), database.file().toString());
        }
    }
}
