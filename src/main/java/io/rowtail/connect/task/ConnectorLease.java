package io.rowtail.connect.task;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.support.Threads;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps telling the {@link KeptRecordings} of every worker that a connector still runs. */
public final class ConnectorLease {
    private static final Logger LOG = LoggerFactory.getLogger(ConnectorLease.class);
    private static final long RENEW_SECONDS = 10;

    private final ScheduledExecutorService thread;

    @SuppressWarnings("FutureReturnValueIgnored") // Nothing is left for the future to report.
    public ConnectorLease(ConnectorConfig config) {
        thread = Threads.pool("rowtail-connector-" + config.topicPrefix(), 1);
        thread.scheduleWithFixedDelay(() -> renew(config), 0, RENEW_SECONDS, TimeUnit.SECONDS);
    }

    private static void renew(ConnectorConfig config) {
        try {
            config.databases().present().forEach(database -> KeptRecordings.WORKER.renew(config, database));
        } catch (RowtailException e) {
            LOG.debug("Could not list the databases, which their tasks report", e);
        }
    }

    public void end() {
        thread.shutdown();
    }
}
