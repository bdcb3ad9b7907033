package io.rowtail.agent;

import io.rowtail.RowtailException;
import io.rowtail.capture.stream.FailurePolicy;
import io.rowtail.support.Threads;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** A running agent: it records every subscription in its state directory, and answers requests, until it is closed. */
public final class Agent implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Agent.class.getName());
    private static final int SPARE_CONNECTIONS = 256;
    /** One that waits for changes, one to acknowledge, and one for anything else. */
    private static final int CONNECTIONS_PER_SUBSCRIPTION = 3;

    private final Subscriptions subscriptions;
    private final Server server;
    /** Two threads, so that a token is withdrawn in time even while a subscription is stuck. */
    private final ScheduledExecutorService upkeep = Threads.pool("rowtail-agent", 2);

    private String url = "";
    private final FailurePolicy listing = new FailurePolicy("the list of databases");

    private Agent(Subscriptions subscriptions) {
        this.subscriptions = subscriptions;
        // As many threads as connections, so that consumers who do not read their answers keep none from the others.
        QueuedThreadPool threads = new QueuedThreadPool(Integer.MAX_VALUE / 2, 4);
        threads.setName("rowtail-http");
        server = new Server(threads);
    }

    public static Agent start(AgentOptions options) {
        return start(options, Duration.ofSeconds(1));
    }

    /** @param tick how often it looks after its subscriptions, databases and files */
    static Agent start(AgentOptions options, Duration tick) {
        Listener listener = new Listener(options.listen(), options.tls());
        Tokens tokens = new Tokens(options.tokenFile(), options.consumersFile());
        ServedDatabases databases = new ServedDatabases(options);
        ConsumerHiding hiding =
                new ConsumerHiding(new ImposedHiding(options.hidden(), options.state(), databases), tokens);
        Agent agent = new Agent(new Subscriptions(options, databases, hiding));
        try {
            databases.check(agent.subscriptions.subscribed());
            hiding.ofAgent.start(agent.subscriptions.savedStores);
            hiding.prepare();
            // As for sorts, so that consumers can still empty the journals that have filled a disk.
            AnswerBuffers buffers =
                    new AnswerBuffers(options.state(), options.limits().diskReserveBytes() / 2);
            agent.serve(listener, tokens, new ApiRoutes(databases, hiding, agent.subscriptions, buffers), tick);
            agent.repeat(tick, "apply the consumers' hiding", hiding::prepare);
            return agent;
        } catch (RuntimeException e) {
            try (agent) {
                throw e;
            }
        }
    }

    private void serve(Listener listener, Tokens tokens, ApiRoutes routes, Duration tick) {
        ConnectionLimit connections =
                new ConnectionLimit(() -> SPARE_CONNECTIONS + CONNECTIONS_PER_SUBSCRIPTION * subscriptions.count());
        RefusalLog refusals = new RefusalLog();
        url = listener.open(server, connections);
        server.setHandler(new AccessHandler(tokens, connections, refusals, routes));
        server.setErrorHandler(ApiCall::explainStatus);
        subscriptions.tend();
        try {
            server.start();
        } catch (Exception e) {
            throw new RowtailException("Cannot start the HTTP server: " + e, e);
        }
        repeat(tick, "look after the subscriptions", () -> {
            listing.attempt(subscriptions::scanDatabases);
            subscriptions.tend();
        });
        repeat(tick, "reload the tokens and the certificate", () -> {
            tokens.refresh();
            listener.refresh();
        });
        repeat(Duration.ofMinutes(1), "log the refusals", refusals::endMinute);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Nothing is left for the future to report.
    private void repeat(Duration period, String job, Runnable work) {
        Runnable logged = () -> {
            try {
                work.run();
            } catch (RuntimeException | Error e) {
                LOG.log(Level.ERROR, "Cannot " + job, e);
            }
        };
        upkeep.scheduleWithFixedDelay(logged, period.toMillis(), period.toMillis(), TimeUnit.MILLISECONDS);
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
