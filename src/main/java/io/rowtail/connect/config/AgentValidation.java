package io.rowtail.connect.config;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.agent.client.AgentClient;
import io.rowtail.agent.client.UntrustedAgentException;
import io.rowtail.agent.protocol.AccessToken;
import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.ApiException;
import io.rowtail.agent.protocol.Messages;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

/** The part of {@link Validation} that concerns an agent. Each problem is reported with the setting to change. */
final class AgentValidation {
    /** Those without which the agent cannot be asked. */
    static final List<String> SETTINGS = List.of(
            Settings.DATABASE_URL,
            Settings.DATABASE_TOKEN,
            Settings.TRUST_STORE,
            Settings.DATABASE_PATH,
            Settings.DATABASE_GLOB);

    private AgentValidation() {}

    /** Not done by the settings' own validators, whose messages repeat the value. */
    static void checkSettings(Map<String, String> given, BiConsumer<String, String> report) {
        String url = given.get(Settings.DATABASE_URL);
        if (url == null) {
            if (given.containsKey(Settings.DATABASE_TOKEN)) {
                report.accept(Settings.DATABASE_URL, "Set the agent's URL, or remove database.token.");
            }
            return;
        }
        try {
            AgentClient.parseUrl(url);
        } catch (RowtailException e) {
            report.accept(
                    Settings.DATABASE_URL, e.getMessage() + " A file on the worker's host goes in database.path.");
        }
        try {
            AccessToken unused = new AccessToken(given.getOrDefault(Settings.DATABASE_TOKEN, ""));
        } catch (RowtailException e) {
            report.accept(Settings.DATABASE_TOKEN, "Set this to the content of the agent's --token-file.");
        }
        if (given.getOrDefault(Settings.CAPTURE_MODE, "").strip().equalsIgnoreCase(Settings.THREE_PHASE)) {
            report.accept(
                    Settings.CAPTURE_MODE, "An agent reads the database's files. Use wal, or remove database.url.");
        }
    }

    /**
     * The schemas of some of the databases; none after a problem.
     *
     * @param untried loses the settings that a task has run with
     */
    static List<Messages.DatabaseSchema> inspect(
            ConnectorConfig config, int limit, Set<String> untried, BiConsumer<String, String> report) {
        String culprit = Settings.DATABASE_URL;
        try {
            untried.retainAll(config.agent().untried());
            culprit = config.isFleet() ? Settings.DATABASE_GLOB : Settings.DATABASE_PATH;
            List<Messages.DatabaseSchema> schemas = new ArrayList<>();
            for (NamedDatabase database :
                    config.databases().stream().limit(limit).toList()) {
                try {
                    schemas.add(config.agent().client().schema(database.file().toString()));
                } catch (RowtailException e) {
                    // As with local files, the task waits for a lock, and a broken file of a fleet stops only itself.
                    if (!(e instanceof RetriableException ? untried.isEmpty() : config.isFleet())) {
                        throw e;
                    }
                }
            }
            return schemas;
        } catch (UntrustedAgentException e) {
            report.accept(Settings.TRUST_STORE, String.valueOf(e.getMessage()));
        } catch (RowtailException e) {
            boolean isToken = e instanceof ApiException refusal && refusal.error == ApiError.UNAUTHORIZED;
            report.accept(isToken ? Settings.DATABASE_TOKEN : culprit, String.valueOf(e.getMessage()));
        }
        return List.of();
    }
}
