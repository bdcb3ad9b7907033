package io.rowtail.agent;

import io.rowtail.agent.protocol.ApiError;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one token may reach.
 *
 * @param consumer the name of its only subscriptions; null for the operator, who reaches all
 */
record Grant(@Nullable String consumer, Predicate<String> databases) {
    static final Grant OPERATOR = new Grant(null, database -> true);

    boolean covers(String subscription, String database) {
        return (consumer == null || consumer.equals(subscription)) && databases.test(database);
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
    String holder() {
        return consumer == null ? "the operator" : "the consumer " + consumer;
    }
}
