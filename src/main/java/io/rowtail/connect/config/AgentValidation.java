package io.rowtail.connect.config;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.agent.client.AgentClient;
import io.rowtail.agent.client.UntrustedAgentException;
import io.rowtail.agent.protocol.AccessToken;
import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.ApiException;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.selection.NameQuery;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;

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
     * Has the agent check the settings against some of its databases. The answer is empty after a problem.
     *
     * @param query makes the query, given the settings that no task has run with
     */
    static DatabaseSchema.Checked check(
            ConnectorConfig config, Function<Set<String>, NameQuery> query, BiConsumer<String, String> report) {
        String culprit = Settings.DATABASE_URL;
        try {
            Set<String> untried =
                    config.agent().used().untried(config.namingSettings()).keySet();
            culprit = config.isFleet() ? Settings.DATABASE_GLOB : Settings.DATABASE_PATH;
            List<String> names = config.databases().present().stream()
                    .limit(Messages.Check.MAX_DATABASES)
                    .map(database -> database.file().toString())
                    .toList();
            try {
                return config.agent().client().check(new Messages.Check(names, config.isFleet(), query.apply(untried)));
            } catch (RetriableException e) {
                // As with a local file, the task waits for a lock.
                if (!untried.isEmpty()) {
                    throw e;
                }
            }
        } catch (UntrustedAgentException e) {
            report.accept(Settings.TRUST_STORE, String.valueOf(e.getMessage()));
        } catch (RowtailException e) {
            boolean isToken = e instanceof ApiException refusal && refusal.error == ApiError.UNAUTHORIZED;
            report.accept(isToken ? Settings.DATABASE_TOKEN : culprit, String.valueOf(e.getMessage()));
        }
        return DatabaseSchema.Checked.NOTHING;
    }
}
