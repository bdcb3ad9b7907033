package io.rowtail.agent;

import io.rowtail.capture.inspection.DatabaseGlob;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an {@link Agent} is started with.
 *
 * @param databases empty if there is a glob
 * @param tokenFile has the operator's token
 * @param hidden the settings of a {@link io.rowtail.selection.Selection} that applies to every subscription
 */
public record AgentOptions(
        List<Path> databases,
        @Nullable DatabaseGlob glob,
        Path state,
        InetSocketAddress listen,
        Path tokenFile,
        @Nullable Path consumersFile,
        @Nullable Tls tls,
        Map<String, String> hidden,
        Limits limits) {

    /** The key store is a PKCS #12 or JKS file with the agent's key and certificates. */
    public record Tls(Path keyStore, Path passwordFile) {}

    /** The sizes hold for each subscription, which may ask for stricter ones. */
    public record Limits(int subscriptions, long journalBytes, long diskReserveBytes, boolean allowsKeepOpen) {}
}
