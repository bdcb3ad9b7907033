package io.rowtail.agent;

import io.rowtail.RowtailException;
import io.rowtail.Threads;
import java.lang.System.Logger.Level;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;

/** A running agent: it records every subscription in its state directory, and answers requests, until it is closed. */
public final class Agent implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Agent.class.getName());
    private static final int SPARE_CONNECTIONS = 256;
    /** One that waits for changes, one to acknowledge, and one for anything else. */
    private static final int CONNECTIONS_PER_SUBSCRIPTION = 3;

    private final Subscriptions subscriptions;
    private final Server server;
    private final ScheduledExecutorService upkeep = Threads.pool("rowtail-agent", 1);
    private String url = "";
    private @Nullable String scanProblem;

    private Agent(Subscriptions subscriptions) {
        this.subscriptions = subscriptions;
        // As many threads as connections, so that consumers who do not read their answers keep none from the others.
        QueuedThreadPool threads = new QueuedThreadPool(Integer.MAX_VALUE / 2, 4);
        threads.setName("rowtail-http");
        server = new Server(threads);
    }

    public static Agent start(AgentOptions options) {
        Listener.check(options);
        ServedDatabases databases = new ServedDatabases(options);
        ImposedHiding hiding = new ImposedHiding(options.hidden());
        Agent agent = new Agent(new Subscriptions(options, databases, hiding));
        try {
            agent.serve(options, databases, hiding);
            return agent;
        } catch (RuntimeException e) {
            try (agent) {
                throw e;
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Nothing is left for the future to report.
    private void serve(AgentOptions options, ServedDatabases databases, ImposedHiding hiding) {
        databases.check(subscriptions.subscribed());
        hiding.checkNewSettings(databases::sample, options.state());
        ServerConnector connector = Listener.open(
                server, options, () -> SPARE_CONNECTIONS + CONNECTIONS_PER_SUBSCRIPTION * subscriptions.count());
        server.addConnector(connector);
        server.setHandler(new ApiHandler(options.token(), databases, hiding, subscriptions));
        server.setErrorHandler(ApiCall::explainStatus);
        subscriptions.tend();
        try {
            server.start();
        } catch (Exception e) {
            throw new RowtailException("Cannot start the HTTP server: " + e, e);
        }
        String host = options.listen().getHostString();
        url = "%s://%s:%d"
                .formatted(
                        options.tls() == null ? "http" : "https",
                        host.contains(":") ? "[" + host + "]" : host,
                        connector.getLocalPort());
        upkeep.scheduleWithFixedDelay(this::tend, 1, 1, TimeUnit.SECONDS);
    }

    private void tend() {
        try {
            scan();
            subscriptions.tend();
        } catch (RuntimeException | Error e) {
            LOG.log(Level.ERROR, "Cannot look after the subscriptions", e);
        }
    }

    private void scan() {
        try {
            subscriptions.scanDatabases();
            scanProblem = null;
        } catch (RowtailException e) {
            if (!Objects.equals(scanProblem, e.getMessage())) {
                scanProblem = e.getMessage();
                LOG.log(Level.WARNING, () -> String.valueOf(e.getMessage()));
            }
        }
    }

    public String url() {
        return url;
    }

    /** Saves each subscription's position, and lets go of the databases. */
    @Override
    public void close() {
        upkeep.shutdown();
        // The subscriptions first: the server interrupts its threads, which would close the files that they read.
        try (AutoCloseable unused = server::stop) {
            subscriptions.close();
        } catch (Exception e) {
            LOG.log(Level.WARNING, "Could not stop cleanly", e);
        }
    }
}
