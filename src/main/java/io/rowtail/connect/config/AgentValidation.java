package io.rowtail.connect.config;

import io.rowtail.RowtailException;
import io.rowtail.agent.client.AgentClient;
import io.rowtail.agent.client.UntrustedAgentException;
import io.rowtail.agent.protocol.AccessToken;
import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.ApiException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

    /** The setting to blame for a failure to ask the agent, if the failure tells. */
    static Optional<String> culprit(RowtailException failure) {
        if (failure instanceof ApiException refusal && refusal.error == ApiError.UNAUTHORIZED) {
            return Optional.of(Settings.DATABASE_TOKEN);
        }
        return failure instanceof UntrustedAgentException ? Optional.of(Settings.TRUST_STORE) : Optional.empty();
    }
}
