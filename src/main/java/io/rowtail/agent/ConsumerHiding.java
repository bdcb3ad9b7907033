package io.rowtail.agent;

import io.rowtail.agent.protocol.ShadowName;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The hiding that is imposed on each name of subscriptions: the agent's own, and that of the name's token. It goes by
 * the name and not by who asks, so that the operator cannot open a stream which the consumer then reads. Thread-safe.
 */
final class ConsumerHiding {

    final ImposedHiding ofAgent;
    private final Tokens tokens;
    private final Map<String, ImposedHiding> layers = new ConcurrentHashMap<>();

    ConsumerHiding(ImposedHiding ofAgent, Tokens tokens) {
        this.ofAgent = ofAgent;
        this.tokens = tokens;
    }

    /** The same object until the operator changes what the name's token may reach. */
    ImposedHiding of(String name) {
        return tokens.grantOf(ShadowName.owner(name)).map(this::of).orElse(ofAgent);
    }

    ImposedHiding of(Grant grant) {
        String name = grant.consumer();
        return name == null
                ? ofAgent
                : layers.compute(
                        name, (same, known) -> known != null && known.grant.equals(grant) ? known : ofAgent.and(grant));
    }

    /** Approves the names that exist as a token is issued, and not only those at its first use. */
    void prepare() {
        tokens.consumers().forEach(grant -> of(grant).prepare());
    }
}
