package io.rowtail.agent;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.IntSupplier;
import org.eclipse.jetty.io.Connection;
import org.jspecify.annotations.Nullable;

/**
 * Limits the connections of each token's bearer, and of those who have shown none, separately. Past the limit, the one
 * that has gone longest without a request is closed. So idle connections keep out no new one, and nobody's cost anybody
 * else theirs. Thread-safe.
 */
final class ConnectionLimit implements Connection.Listener {
    static final String STRANGER = "someone without a token";

    private final IntSupplier limit;
    /** Each set starts with the connection that has been quiet for longest. */
    private final Map<String, Set<Connection>> byBearer = new HashMap<>();

    private final Map<Connection, String> bearers = new HashMap<>();

    ConnectionLimit(IntSupplier limit) {
        this.limit = limit;
    }

    @Override
    public void onOpened(Connection connection) {
        close(add(connection, STRANGER));
    }

    /** A request has come on it. */
    void usedBy(String bearer, Connection connection) {
        close(move(connection, bearer));
    }

    @Override
    public void onClosed(Connection connection) {
        remove(connection);
    }

    private synchronized @Nullable Connection move(Connection connection, String bearer) {
        return remove(connection) ? add(connection, bearer) : null;
    }

    /** Returns the connection that has to go. */
    private synchronized @Nullable Connection add(Connection connection, String bearer) {
        Set<Connection> own = byBearer.computeIfAbsent(bearer, first -> new LinkedHashSet<>());
        own.add(connection);
        bearers.put(connection, bearer);
        if (own.size() <= limit.getAsInt()) {
            return null;
        }
        Connection quietest = own.iterator().next();
        remove(quietest);
        return quietest;
    }

    private synchronized boolean remove(Connection connection) {
        Set<Connection> own = byBearer.get(bearers.remove(connection));
        return own != null && own.remove(connection);
    }

    private static void close(@Nullable Connection connection) {
        if (connection != null) {
            connection.getEndPoint().close();
        }
    }
}
