package io.rowtail.agent.protocol;

import io.rowtail.RowtailException;
import io.rowtail.support.Names;

/**
 * The name of a subscription that reads what another would, to check on it. It is open to the other's token and has its
 * hiding and approvals, but can change nothing of the other's.
 */
public final class ShadowName {
    private static final String SUFFIX = "@verify";
    private static final String FLAT_SUFFIX = Names.flatten(SUFFIX);

    private ShadowName() {}

    public static String of(String subscription) {
        if (!owner(Names.flatten(subscription + SUFFIX)).equals(Names.flatten(subscription))) {
            throw new RowtailException(
                    "The name %s is too long to be checked through an agent.".formatted(subscription));
        }
        return subscription + SUFFIX;
    }

    /** The subscription that this one shadows, or else itself. Both are names as the agent has them. */
    public static String owner(String name) {
        return name.endsWith(FLAT_SUFFIX) ? name.substring(0, name.length() - FLAT_SUFFIX.length()) : name;
    }
}
