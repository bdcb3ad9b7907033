package io.rowtail.connect.config;

import io.rowtail.RowtailException;
import io.rowtail.agent.client.AgentClient;
import io.rowtail.agent.client.TrustStore;
import io.rowtail.agent.protocol.AccessToken;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.selection.NameQuery;
import io.rowtail.selection.TriedSettings;
import io.rowtail.support.Names;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.config.types.Password;

/**
 * What a connector's settings mean with {@code database.url}. The {@link NamedDatabase#file} of an agent's database is
 * its name there, and the subscription has the connector's name.
 */
public final class AgentSettings {
    private final ConnectorConfig config;
    private final AgentClient client;

    AgentSettings(ConnectorConfig config) {
        this.config = config;
        Password token = config.getPassword(Settings.DATABASE_TOKEN);
        Password password = config.getPassword(Settings.TRUST_STORE_PASSWORD);
        String trusted = config.getString(Settings.TRUST_STORE);
        client = new AgentClient(
                config.getString(Settings.DATABASE_URL),
                new AccessToken(token == null ? "" : token.value()),
                trusted.isEmpty()
                        ? null
                        : new TrustStore(Path.of(trusted), password == null ? null : password.value()));
    }

    public AgentClient client() {
        return client;
    }

    /** Only the file's name counts in {@code database.path}, and only the wildcards in a glob, so both can stay. */
    List<NamedDatabase> databases() {
        if (config.isFleet()) {
            return matching(client.databases().databases());
        }
        String path = config.getString(Settings.DATABASE_PATH);
        if (path.isEmpty()) {
            return List.of(database(client.onlyDatabase()));
        }
        return List.of(database(
                Path.of(path).isAbsolute() ? String.valueOf(Path.of(path).getFileName()) : path));
    }

    List<NamedDatabase> removed() {
        return matching(client.removed(config.connectorName()));
    }

    private List<NamedDatabase> matching(List<String> names) {
        PathMatcher wanted = config.glob().orElseThrow().matcher();
        return names.stream()
                .map(this::database)
                .filter(database -> wanted.matches(database.file()))
                .toList();
    }

    private NamedDatabase database(String name) {
        try {
            return config.databases().named(name, Path.of(name));
        } catch (InvalidPathException e) {
            throw new RowtailException(
                    "The name %s is not text in the worker's locale. Start the worker with LC_ALL=C.UTF-8."
                            .formatted(name),
                    e);
        }
    }

    DatabaseSchema.Checked check(List<NamedDatabase> databases, NameQuery query) {
        List<String> names =
                databases.stream().map(database -> database.file().toString()).toList();
        return client.check(new Messages.Check(names, config.isFleet(), query));
    }

    /** This connector's subscriptions. */
    private List<Messages.SubscriptionStatus> subscriptions() {
        return client.subscriptions().stream()
                .filter(status -> status.name().equals(Names.flatten(config.connectorName())))
                .toList();
    }

    /** The settings with which its subscriptions were last opened. */
    TriedSettings used() {
        return TriedSettings.parse(
                subscriptions().stream().map(Messages.SubscriptionStatus::memo).filter(Objects::nonNull));
    }

    /** The databases that it has subscriptions to, whether or not they are still served. */
    public List<NamedDatabase> subscribed() {
        return subscriptions().stream()
                .map(status -> database(status.database()))
                .toList();
    }
}
