package io.rowtail.agent;

import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.ShadowName;
import io.rowtail.capture.inspection.DatabaseGlob;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one token may reach.
 *
 * @param consumer the name of its only subscriptions, but for their {@link ShadowName}; null for the operator, who reaches all
 * @param hidden settings that apply under the agent's own
 */
record Grant(@Nullable String consumer, NamedBy databases, Map<String, String> hidden) {
    static final Grant OPERATOR = new Grant(null, new NamedBy(List.of("**")), Map.of());

    /** The databases whose names match any of some patterns. */
    static final class NamedBy implements Predicate<String> {
        private final List<String> patterns;
        private final Predicate<String> matcher;

        NamedBy(List<String> patterns) {
            this.patterns = patterns;
            List<Predicate<String>> each =
                    patterns.stream().map(DatabaseGlob::names).toList();
            matcher = name -> patterns.contains("**") || each.stream().anyMatch(one -> one.test(name));
        }

        @Override
        public boolean test(String name) {
            return matcher.test(name);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof NamedBy named && patterns.equals(named.patterns);
        }

        @Override
        public int hashCode() {
            return patterns.hashCode();
        }
    }

    boolean covers(String subscription, String database) {
        return (consumer == null || consumer.equals(ShadowName.owner(subscription))) && databases.test(database);
    }

    /** Like {@link #checkDatabase}, it says the same of what exists and what does not. */
    void check(String subscription, String database) {
        checkDatabase(database);
        if (!covers(subscription, database)) {
            throw ApiError.FORBIDDEN.because(
                    "The token is only for the subscription %s. Give the connector that name, or the command --subscription."
                            .formatted(consumer));
        }
    }

    void checkDatabase(String database) {
        if (!databases.test(database)) {
            throw ApiError.FORBIDDEN.because(
                    "The token is not for that database. The operator chooses its databases in the agent's --consumers file.");
        }
    }

    /** Who has it, for the log. */
    String bearer() {
        return consumer == null ? "the operator" : "the consumer " + consumer;
    }
}
