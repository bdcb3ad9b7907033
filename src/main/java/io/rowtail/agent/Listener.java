package io.rowtail.agent;

import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.SecretFiles;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Collections;
import java.util.function.IntSupplier;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.server.AbstractConnectionFactory;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;

/** The agent's socket, with its TLS and its limits. */
final class Listener {
    private static final long IDLE_MILLIS = 30_000;
    private static final int BACKLOG = 1024;

    private Listener() {}

    /** Binds it. Connections past the limit are closed at once. */
    static ServerConnector open(Server server, AgentOptions options, IntSupplier maxConnections) {
        InetSocketAddress address = options.listen();
        AgentOptions.Tls tls = options.tls();
        HttpConfiguration http = new HttpConfiguration();
        http.setSendServerVersion(false);
        // There is one certificate, and it is for the client to check it against the name.
        http.addCustomizer(new SecureRequestCustomizer(false));
        ServerConnector connector = new ServerConnector(
                server,
                1,
                1,
                AbstractConnectionFactory.getFactories(
                        tls == null ? null : context(tls), new HttpConnectionFactory(http)));
        connector.setHost(address.getAddress().getHostAddress());
        connector.setPort(address.getPort());
        connector.setIdleTimeout(IDLE_MILLIS);
        connector.setAcceptQueueSize(BACKLOG);
        connector.addEventListener(new Connection.Listener() {
            @Override
            public void onOpened(Connection connection) {
                if (connector.getConnectedEndPoints().size() > maxConnections.getAsInt()) {
                    connection.getEndPoint().close();
                }
            }
        });
        try {
            connector.open();
        } catch (IOException e) {
            throw new RowtailException(
                    "Cannot listen on %s:%d: %s. Stop what uses it, or give --listen another address."
                            .formatted(
                                    address.getHostString(),
                                    address.getPort(),
                                    e.getCause() == null ? e : e.getCause()),
                    e);
        }
        return connector;
    }

    /** Before anything is made or bound. */
    static void check(AgentOptions options) {
        InetSocketAddress address = options.listen();
        if (address.isUnresolved()) {
            throw new RowtailException("There is no host %s. Correct --listen.".formatted(address.getHostString()));
        }
        if (options.tls() == null && !address.getAddress().isLoopbackAddress()) {
            throw new RowtailException(
                    "On %s the token and the rows would cross the network unencrypted. Add --tls-keystore, or listen on 127.0.0.1."
                            .formatted(address.getHostString()));
        }
    }

    private static SslContextFactory.Server context(AgentOptions.Tls tls) {
        String password = SecretFiles.read(tls.passwordFile(), "password");
        try {
            KeyStore keys = KeyStore.getInstance(tls.keyStore().toFile(), password.toCharArray());
            boolean hasKey = false;
            for (String alias : Collections.list(keys.aliases())) {
                hasKey |= keys.getKey(alias, password.toCharArray()) != null;
            }
            if (!hasKey) {
                throw new IOException("It has no private key");
            }
            SslContextFactory.Server context = new SslContextFactory.Server();
            context.setKeyStore(keys);
            context.setKeyStorePassword(password);
            return context;
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw new RowtailException(
                    "Cannot use the key store %s: %s. Give a PKCS #12 file with a key and its certificate, and a file with its password."
                            .formatted(tls.keyStore(), e),
                    e);
        }
    }
}
