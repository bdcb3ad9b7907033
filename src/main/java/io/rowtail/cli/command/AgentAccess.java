package io.rowtail.cli.command;

import io.rowtail.RowtailException;
import io.rowtail.agent.client.AgentClient;
import io.rowtail.agent.client.TrustStore;
import io.rowtail.agent.protocol.AccessToken;
import io.rowtail.agent.protocol.SecretFiles;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options for a source that is an agent's URL. */
public final class AgentAccess {
    @Option(names = "--token-file", paramLabel = "FILE", description = "Holds the agent's token.")
    @Nullable
    Path tokenFile;

    @Option(
            names = "--database",
            paramLabel = "NAME",
            description = "Which of the agent's databases, if it has several.")
    public @Nullable String database;

    @Option(
            names = "--truststore",
            paramLabel = "FILE",
            description = "The certificates to trust: PEM, or with a password PKCS #12 or JKS.")
    @Nullable
    Path trustStore;

    @Option(names = "--truststore-password-file", paramLabel = "FILE", description = "Holds that password.")
    @Nullable
    Path passwordFile;

    public static boolean isUrl(String source) {
        return source.matches("(?is)https?://.*");
    }

    /** For a source that is a file. */
    public void checkUnused() {
        if (tokenFile != null || database != null || trustStore != null || passwordFile != null) {
            throw new RowtailException(
                    "The token, trust store and --database are for an agent. Give its URL as https://HOST:PORT.");
        }
    }

    public AgentClient connect(String url) {
        if (tokenFile == null) {
            throw new RowtailException("An agent needs its token. Give --token-file FILE.");
        }
        if (trustStore == null && passwordFile != null) {
            throw new RowtailException("--truststore-password-file needs --truststore.");
        }
        return new AgentClient(
                url, AccessToken.read(tokenFile), trustStore == null ? null : new TrustStore(trustStore, password()));
    }

    public String database(AgentClient agent) {
        return database != null ? database : agent.onlyDatabase();
    }

    private @Nullable String password() {
        return passwordFile == null ? null : SecretFiles.read(passwordFile, "password");
    }
}
