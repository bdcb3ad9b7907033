package io.rowtail.agent.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.AccessToken;
import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.ApiException;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.contract.Contract;
import io.rowtail.support.Names;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One consumer's view of an agent. Thread-safe.
 *
 * <pre>
 * AgentClient agent = new AgentClient("https://db1:7470", AccessToken.read(file), null);
 * ChangeStream stream = agent.open("search", agent.onlyDatabase(), new StreamOptions().from(start, wakeUp));
 * </pre>
 *
 * <p>After an {@link AgentUnavailableException}, close the stream and open it again through the same client. Opening a
 * subscription through a client that was made later fences this one for good.
 */
public final class AgentClient {
    private final AgentConnection connection;
    private final String consumer = UUID.randomUUID().toString();
    private final long startedAtNanos = System.nanoTime();
    private final AtomicInteger openStreams = new AtomicInteger();

    /**
     * Does not connect yet.
     *
     * @param trust null for the certificates that Java trusts
     */
    public AgentClient(String url, AccessToken token, @Nullable TrustStore trust) {
        connection = new AgentConnection(parseUrl(url), token, trust);
    }

    /** No message repeats the URL, which may have a password in it. */
    public static URI parseUrl(String text) {
        URI url;
        try {
            url = new URI(text.strip().replaceFirst("/+$", ""));
        } catch (URISyntaxException e) {
            url = URI.create("");
        }
        if (url.getHost() == null
                || !String.valueOf(url.getScheme()).matches("(?i)https?")
                || url.getPort() > 0xffff
                || url.getRawUserInfo() != null
                || url.getRawQuery() != null
                || url.getRawFragment() != null) {
            throw new RowtailException(
                    "Give the agent's URL as https://HOST:PORT, with no user or parameters, and no _ in the host.");
        }
        if (url.getScheme().equalsIgnoreCase("http")
                && !url.getHost().matches("(?i)localhost|127(\\.\\d+){3}|\\[(::1|0:0:0:0:0:0:0:1)]")) {
            throw new RowtailException(
                    "Over http the token and the rows would cross the network unencrypted. Use https, "
                            + "and start the agent with --tls-keystore; http is for localhost.");
        }
        return url;
    }

    public Messages.DatabaseList databases() {
        return connection.call("GET", "databases", null, Messages.DatabaseList.class);
    }

    /** Those databases of a name's subscriptions that have been removed. */
    public List<String> removed(String name) {
        return connection
                .call("GET", "removed?name=" + Names.flatten(name), null, Messages.DatabaseList.class)
                .databases();
    }

    /** The name of the database, for an agent that was started with just one. */
    public String onlyDatabase() {
        Messages.DatabaseList list = databases();
        if (list.fleet() || list.databases().size() != 1) {
            throw new RowtailException("The agent serves a fleet of databases, such as %s. Say which to follow."
                    .formatted(list.databases().stream().limit(3).toList()));
        }
        return list.databases().get(0);
    }

    /** The agent does the checking, so the answer need name nothing that the query's selection excludes. */
    public DatabaseSchema.Checked check(Messages.Check request) {
        return connection.call("POST", "check", request, DatabaseSchema.Checked.class);
    }

    public Messages.Hiding hiding() {
        return connection.call("GET", "hiding", null, Messages.Hiding.class);
    }

    public List<Messages.SubscriptionStatus> subscriptions() {
        return connection
                .call("GET", "subscriptions", null, Messages.SubscriptionList.class)
                .subscriptions();
    }

    public Optional<Messages.SubscriptionStatus> subscription(String name, String database) {
        try {
            return Optional.of(
                    connection.call("GET", target(name, database, ""), null, Messages.SubscriptionStatus.class));
        } catch (ApiException e) {
            if (e.error != ApiError.NOT_FOUND) {
                throw e;
            }
            return Optional.empty();
        }
    }

    /**
     * Creates a subscription, or takes it over.
     *
     * @param name any text; the agent knows it as {@link Names#flatten} spells it
     *
     * @throws io.rowtail.store.StoreLostException if the subscription cannot go on from the position
     */
    public ChangeStream open(String name, String database, StreamOptions options) {
        StreamOptions.Start start = options.start();
        Messages.Open request = new Messages.Open(
                options,
                consumer,
                TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startedAtNanos),
                start.callerKeepsPosition(),
                start.position(),
                start.afresh());
        Messages.Opened opened = connection.call("PUT", target(name, database, ""), request, Messages.Opened.class);
        UnaryOperator<String> targets =
                action -> target(name, database, "/" + action) + "&reader=" + encode(opened.reader());
        return new AgentStream(connection, targets, opened, openStreams, options.wakeUp()).start();
    }

    /** The contract of all subscriptions of this name, reached through that to one database. */
    public Contract contract(String name, String database) {
        String target = target(name, database, "/contract") + "&section=";
        return new Contract() {
            @Override
            public JsonNode get(String section) {
                return connection.call("GET", target + encode(section), null, JsonNode.class);
            }

            @Override
            public List<String> sections(String prefix) {
                String list = target(name, database, "/sections") + "&section=" + encode(prefix);
                return List.of(connection.call("GET", list, null, String[].class));
            }

            @Override
            public boolean replace(String section, JsonNode expected, JsonNode next) {
                Messages.Replacement request = new Messages.Replacement(expected, next);
                return connection.call("POST", target + encode(section), request, Boolean.class);
            }
        };
    }

    /** See {@link io.rowtail.capture.engine.Subscriber#spellings}. */
    public String spellings(String name, String database) {
        return connection.call("GET", target(name, database, "/spellings"), null, String.class);
    }

    /** Makes the next opening start afresh, if it has no position. */
    public void requestReset(String name, String database) {
        connection.call("POST", target(name, database, "/reset"), null);
    }

    /** Ends the recording until the next opening, if this is still the subscription's consumer. It may not arrive. */
    public void pause(String name, String database) {
        connection.tell("POST", target(name, database, "/pause") + "&consumer=" + consumer, null);
    }

    /** Deletes a subscription and its store. */
    public void drop(String name, String database) {
        connection.call("DELETE", target(name, database, ""), null);
    }

    private static String target(String name, String database, String action) {
        return "subscriptions/" + Names.flatten(name) + action + "?database=" + encode(database);
    }

    static String encode(String text) {
        return URLEncoder.encode(text, UTF_8);
    }
}
