package io.rowtail.agent;

import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.SecretFiles;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Collections;
import java.util.List;
import org.eclipse.jetty.server.AbstractConnectionFactory;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.jspecify.annotations.Nullable;

/** The agent's socket, with its TLS and its limits. */
final class Listener {
    private static final long IDLE_MILLIS = 30_000;
    private static final int BACKLOG = 1024;

    private final InetSocketAddress address;
    private final SslContextFactory.Server context = new SslContextFactory.Server();
    /** Null without TLS. */
    private final @Nullable ReloadedFiles<Keys> keys;

    private record Keys(KeyStore store, String password) {
        void putIn(SslContextFactory context) {
            context.setKeyStore(store);
            context.setKeyStorePassword(password);
        }
    }

    /** Checks the options, and neither makes nor binds anything. */
    Listener(InetSocketAddress address, AgentOptions.@Nullable Tls tls) {
        if (address.isUnresolved()) {
            throw new RowtailException("There is no host %s. Correct --listen.".formatted(address.getHostString()));
        }
        if (tls == null && !address.getAddress().isLoopbackAddress()) {
            throw new RowtailException(
                    "On %s the token and the rows would cross the network unencrypted. Add --tls-keystore, or listen on 127.0.0.1."
                            .formatted(address.getHostString()));
        }
        this.address = address;
        keys = tls == null
                ? null
                : new ReloadedFiles<>(
                        List.of(tls.keyStore(), tls.passwordFile()),
                        () -> readKeys(tls),
                        "Until then, the former certificate is shown.");
        if (keys != null) {
            keys.value().putIn(context);
        }
    }

    /** Binds it, and returns its URL. */
    String open(Server server, ConnectionLimit limit) {
        HttpConfiguration http = new HttpConfiguration();
        http.setSendServerVersion(false);
        http.setHeaderCacheSize(0); // It takes about 100 KiB for each connection.
        // There is one certificate, and it is for the client to check it against the name.
        http.addCustomizer(new SecureRequestCustomizer(false));
        HttpConnectionFactory requests = new HttpConnectionFactory(http);
        // Under TLS too, this connection is made as the socket is accepted, before any handshake.
        requests.addEventListener(limit);
        ServerConnector connector = new ServerConnector(
                server, 1, 1, AbstractConnectionFactory.getFactories(keys == null ? null : context, requests));
        connector.setHost(address.getAddress().getHostAddress());
        connector.setPort(address.getPort());
        connector.setIdleTimeout(IDLE_MILLIS);
        connector.setAcceptQueueSize(BACKLOG);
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
        server.addConnector(connector);
        String host = address.getHostString();
        return "%s://%s:%d"
                .formatted(
                        keys == null ? "http" : "https",
                        host.contains(":") ? "[" + host + "]" : host,
                        connector.getLocalPort());
    }

    /** Shows a renewed certificate to new connections. */
    void refresh() {
        try {
            if (keys != null && keys.refresh()) {
                context.reload(keys.value()::putIn);
            }
        } catch (Exception e) {
            throw new RowtailException("Cannot use the renewed key store: %s. Replace it.".formatted(e), e);
        }
    }

    private static Keys readKeys(AgentOptions.Tls tls) {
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
            return new Keys(keys, password);
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw new RowtailException(
                    "Cannot use the key store %s: %s. Give a PKCS #12 file with a key and its certificate, and a file with its password."
                            .formatted(tls.keyStore(), e),
                    e);
        }
    }
}
